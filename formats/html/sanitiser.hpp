#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/feed/feed.hpp"

namespace serene {

struct Sanitised {
  std::string html;  // safe to show as it is: balanced, allow-listed, with absolute URLs
  std::string text;  // the words alone, on one line
  // The first picture that is no tracking pixel, emoji or button, and if possible not small.
  std::string image_url;
  bool image_is_small = false;
};

struct ContentOptions {
  std::string id_prefix = "sb";  // of the targets of the text's links to itself
  std::span<const std::string> embed_hosts;
};

// Relative links start from the text's own base, else from `link`, else from `feed_url`.
Sanitised sanitise(const RawText& raw, std::string_view link = {}, const BaseUrl& feed_url = {},
                   const ContentOptions& options = {});

// The same as Sanitised::text, and quicker.
std::string plain_text(const RawText& raw);

}  // namespace serene
