#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/lists/subscriptions.hpp"

namespace serene {

struct PrefixedList {
  std::string text;  // UTF-8
  std::size_t prefixed = 0;
  std::vector<std::size_t> lines_left;  // of those that have no URL which the mirror takes
};

// OPML or a list of URLs with the prefix before each feed's URL, and all else as it was. A URL that
// has the prefix already is left alone. Fails with bad_file.
Result<PrefixedList> with_prefix(std::string_view bytes, std::string_view prefix);

}  // namespace serene
