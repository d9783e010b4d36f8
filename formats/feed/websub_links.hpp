#pragma once

#include <string>
#include <vector>

#include "util/http.hpp"
#include "util/url.hpp"

namespace serene {

// A feed's hubs, and the URL by which they know it.
struct WebSubLinks {
  std::string self_url;
  std::vector<std::string> hubs;
  SERENE_FIELDS(self_url, hubs)

  // Takes a link with these space-separated relations, if it is the first "self" or one of the
  // first few "hub"s.
  void offer(std::string_view relations, const std::string& url);
};

// Those in the Link headers (RFC 8288) of a response from `url`.
WebSubLinks websub_links_in(const Headers& headers, const Url& url);

}  // namespace serene
