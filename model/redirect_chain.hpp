#pragma once

#include <string>
#include <vector>

#include "util/fields.hpp"

namespace serene {

// How far a fetch has come through its redirects. A fetch that has to wait for a later host stores
// its chain and resumes there, so that the earlier hosts are not asked twice.
struct RedirectChain {
  std::string url;                   // where to ask next, or where the answer came from
  std::vector<std::string> visited;  // the URLs that redirected
  bool permanent = true;             // every redirect was 301 or 308
  SERENE_RECORD(url, visited, permanent)
};

}  // namespace serene
