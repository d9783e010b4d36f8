#pragma once

#include <string>
#include <string_view>

#include "formats/feed/feed.hpp"

// How long each field may be. Keys and revisions are made from the whole values, before these
// limits apply, so no limit changes which entry an item is.
namespace serene {

constexpr std::size_t longest_title = 10'000;
constexpr std::size_t longest_link = 8192;

// At most `bytes` of a text, ending with a whole character.
std::string_view cut_to(std::string_view text, std::size_t bytes);

// An ID that is too long ends in a hash of the whole, so that it stays unlike every other.
std::string id_within_limit(std::string_view id);

// These cut a text that is too long, and drop a URL or a media type, since part of one is no use.
// They give whether there was any. The readers limit the length of lists.
bool apply_limits(Entry& entry);
bool apply_limits(ParsedFeed& feed);

}  // namespace serene
