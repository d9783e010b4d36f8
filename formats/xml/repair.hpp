#pragma once

#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

// Rewrites a broken feed or OPML file as well-formed XML, in one pass, keeping the lines where
// they were. Fails with not_a_feed if there is no such document in the text, or if its end is
// missing: half a feed must not pass for a whole one.
Result<std::string> repair_xml(std::string_view text);

}  // namespace serene
