#pragma once

#include <string>
#include <string_view>

#include "storage/change.hpp"
#include "storage/disk.hpp"

// A feed's list of seen entries grows to tens of kilobytes, of which a poll changes little. So a
// long list is stored as a patch against an earlier version, its base, which is seldom rewritten.
namespace serene::seen_lists {

// The encoded list, or "" if the feed has none.
std::string read(const Readable& disk, Shard shard, std::string_view feed_url);

// Adds nothing to the change if the list is as it was. Only the feed's own actor may call it.
void write(Change& change, const Readable& disk, std::string_view feed_url, std::string list);

}  // namespace serene::seen_lists
