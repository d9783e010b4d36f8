#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace serene {

// Looks for the first og:image of an HTML page while the page arrives.
class OgImageFinder {
 public:
  OgImageFinder(std::string_view page_url, std::string_view content_type);
  OgImageFinder(OgImageFinder&&) noexcept;
  OgImageFinder& operator=(OgImageFinder&&) noexcept;
  OgImageFinder(const OgImageFinder&) = delete;
  OgImageFinder& operator=(const OgImageFinder&) = delete;
  ~OgImageFinder();

  // True once the image is found, when the rest of the page need not be read.
  bool feed(std::string_view piece);

  // An absolute http or https URL, or "".
  std::string finish();

 private:
  struct Search;
  std::unique_ptr<Search> search_;
};

std::string find_og_image(std::string_view bytes, std::string_view page_url,
                          std::string_view content_type);

// The absolute URLs of the feeds that an HTML page announces with <link rel="alternate">.
std::vector<std::string> announced_feeds(std::string_view bytes, std::string_view page_url,
                                         std::string_view content_type);

}  // namespace serene
