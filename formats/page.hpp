#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace serene {

// The first og:image of an HTML page, as an absolute http or https URL, or "".
std::string find_og_image(std::string_view bytes, std::string_view page_url,
                          std::string_view content_type);

// The absolute URLs of the feeds that an HTML page announces with <link rel="alternate">.
std::vector<std::string> announced_feeds(std::string_view bytes, std::string_view page_url,
                                         std::string_view content_type);

}  // namespace serene
