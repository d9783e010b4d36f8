#pragma once

#include <string>
#include <string_view>

#include "formats/feed.hpp"

namespace serene {

struct Sanitised {
  std::string html;       // safe to show as it is: balanced, allow-listed, with absolute URLs
  std::string text;       // the words alone, on one line
  std::string image_url;  // the first picture that is no tracking pixel, emoji or button
};

// Relative links start from the text's own base, else from `link`, else from `feed_url`.
Sanitised sanitise(const RawText& raw, std::string_view link = {}, const BaseUrl& feed_url = {});

// The same as Sanitised::text, and quicker.
std::string plain_text(const RawText& raw);

}  // namespace serene
