#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"
#include "util/http.hpp"

namespace serene {

// Each is the first of its kind, as an absolute http or https URL, or "".
struct PageImages {
  std::string og_image;
  std::string twitter_image;  // only one that comes before any og:image

  const std::string& preview() const { return og_image.empty() ? twitter_image : og_image; }
};

PageImages find_images(std::string_view bytes, std::string_view page_url,
                       std::string_view content_type);

// The feeds that an HTML page announces with <link rel="alternate"> or a Link header, and the place
// that it sends a browser on to. Those that are only said to be XML or JSON come last.
std::vector<AnnouncedFeed> announced_feeds(std::string_view bytes, std::string_view page_url,
                                           std::string_view content_type,
                                           const Headers& headers = {});

}  // namespace serene
