#pragma once

#include "formats/html/content_links.hpp"
#include "formats/html/html_tree.hpp"

namespace serene {

// The most bytes of a picture in a data: URL.
constexpr std::size_t largest_inline_picture = 256'000;

// A thumbnail or an avatar, which a larger picture replaces as an entry's image. Zero is unknown.
constexpr bool is_small(std::uint64_t width) {
  return width > 0 && width <= 150;
}

struct Picture {
  std::string url;     // the widest on offer, or a data: URL; "" if there is none to show
  std::string srcset;  // with absolute URLs
  bool lazy = false;
};

// What an <img> shows once a lazy loader has run.
Picture picture_of(const HtmlNode& image, ContentLinks& links);

// Whether it is a tracking pixel, an emoji or a button.
bool is_decoration(const HtmlNode& image, std::string_view url);

bool is_data_url(std::string_view url);

}  // namespace serene
