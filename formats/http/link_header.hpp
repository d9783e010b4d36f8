#pragma once

#include <string_view>
#include <vector>

#include "util/http.hpp"

namespace serene {

// One link of a Link header (RFC 8288), as it is written there.
struct HeaderLink {
  std::string_view target;
  std::string_view relations;
  std::string_view type;
  std::string_view title;
};

std::vector<HeaderLink> links_in(const Headers& headers);

}  // namespace serene
