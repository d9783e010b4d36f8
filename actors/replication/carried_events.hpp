#pragma once

#include "actors/feed/feed_view.hpp"
#include "messages/cluster_requests.hpp"

namespace serene {

// Appends to a shard's log the events of another copy. They may be older than what the log has said
// of the same entries and feeds, so that is then said again, and a consumer ends with what the
// store has. The last page also notes that the copy is covered. Gives how many events were carried.
Result<std::size_t> carry_events(Store& store, const Vantage& from, Shard shard,
                                 const CopyPage& page);

}  // namespace serene
