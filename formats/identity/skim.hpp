#pragma once

#include <optional>
#include <string_view>

#include "formats/identity/identity.hpp"

namespace serene {

struct MatchedFeed {
  ParsedFeed feed;
  EntryMatches matches;
  std::size_t listed = 0;  // the items of the document, blank ones too
};

// Leaves out the items that have nothing to read or follow, and matches the rest.
MatchedFeed match_feed(ParsedFeed feed, const Seen& before, const PollTime& poll);

// Gives what `parse_feed` and `match_feed` would, without reading the items whose bytes are as they
// were in the previous document. Gives nothing if there are none, or if anything is in doubt.
std::optional<MatchedFeed> skim_feed(std::string_view bytes, std::string_view url,
                                     std::string_view content_type, const Seen& before,
                                     const PollTime& poll);

}  // namespace serene
