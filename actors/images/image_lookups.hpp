#pragma once

#include <string>
#include <vector>

#include "storage/store.hpp"

namespace serene {

// A new entry that has no image.
struct EntryWithoutImage {
  std::string key;
  std::string url;
  std::optional<Time> date;
};

// Sorts them, newest first, and drops those beyond what one poll may look up.
void keep_newest(std::vector<EntryWithoutImage>& entries);

// Schedules image lookups for the newest of these entries (P4, R12).
void schedule_image_lookups(Change& change, const std::string& feed_url,
                            std::vector<EntryWithoutImage> entries, Time now);

// Whether an entry of this shard waits for the page.
bool has_image_lookup(const Store& store, Shard shard, const std::string& page_url);

}  // namespace serene
