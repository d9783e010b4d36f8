#pragma once

#include <string>
#include <vector>

#include "storage/store.hpp"

namespace serene {

// Schedules image lookups for the newest of these new entries that have no image (P4, R12).
void schedule_image_lookups(Change& change, const std::string& feed_url, std::vector<Entry> entries,
                            Time now);

// Whether an entry of this shard waits for the page.
bool has_image_lookup(const Store& store, Shard shard, const std::string& page_url);

}  // namespace serene
