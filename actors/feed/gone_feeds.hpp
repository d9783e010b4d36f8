#pragma once

#include "storage/store.hpp"

namespace serene {

// Schedules one more poll of each feed that had answered 410 before the shard was given up. A copy
// that has fallen behind cannot know that someone has asked for the feed again, and would otherwise
// never poll it.
Result<Nothing> retry_gone_feeds(Store& store, Shard shard, Time given_up_at, Time now);

}  // namespace serene
