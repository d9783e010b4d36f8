#include "formats/html/pictures.hpp"

#include <algorithm>
#include <charconv>

#include "formats/html/style.hpp"
#include "formats/http/image_type.hpp"
#include "formats/text/scan.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

bool is_tiny(std::string_view length) {
  constexpr std::uint64_t smallest_picture = 33;
  length = trimmed(length);
  const auto pixels = whole_number(take_while(length, is_digit));
  return pixels && *pixels < smallest_picture && (length.empty() || length.starts_with("px"));
}

// The number in "800w" or "1.5x", or zero if the descriptor is neither.
double size_in(std::string_view descriptor) {
  if (descriptor.empty()) return 1;
  double size = 0;
  const auto* end =
      std::from_chars(descriptor.begin(), descriptor.end(), size, std::chars_format::fixed).ptr;
  return is_digit(descriptor.front()) && is_one_of({end, descriptor.end()}, {"w", "x"}) ? size : 0;
}

// A URL may hold commas, so only white space ends it (HTML, "parse a srcset attribute").
Picture widest_in(std::string_view rest, ContentLinks& links) {
  constexpr std::size_t most_candidates = 50;
  Picture picture;
  double widest = 0;
  for (std::size_t count = 0; !rest.empty() && count < most_candidates; ++count) {
    take_while(rest, [](char letter) { return is_space(letter) || letter == ','; });
    const auto reference = take_while(rest, [](char letter) { return !is_space(letter); });
    const auto descriptor = reference.ends_with(',') ? "" : trimmed(take_through(rest, ","));
    auto url = links.resource(reference.substr(0, reference.find_last_not_of(',') + 1));
    const auto size = size_in(descriptor);
    if (url.empty() || url.ends_with(',') || size == 0) continue;
    picture.srcset.append(picture.srcset.empty() ? "" : ", ").append(url);
    if (!descriptor.empty()) picture.srcset.append(" ").append(descriptor);
    if (size <= widest) continue;
    widest = size;
    picture.url = std::move(url);
  }
  return picture;
}

// The URL is written anew from the bytes, so it cannot claim to be what they are not.
std::string inline_picture(std::string_view url) {
  const auto head = lower_case(take_through(url, ","));
  if (!head.ends_with(";base64") || url.size() > 2 * largest_inline_picture) return {};
  const auto bytes = from_base64(url).value_or("");
  const auto type = image_media_type(bytes);
  if (type.empty() || type == "image/svg+xml" || bytes.size() > largest_inline_picture) return {};
  return "data:" + std::string{type} + ";base64," + to_base64(bytes);
}

}  // namespace

Picture picture_of(const HtmlNode& image, ContentLinks& links) {
  for (const std::string_view name : {"data-srcset", "data-lazy-srcset", "data-src",
                                      "data-lazy-src", "data-original", "srcset", "src"}) {
    const auto value = image.attribute(name);
    auto picture =
        name.ends_with("srcset") ? widest_in(value, links) : Picture{links.resource(value)};
    picture.lazy = name.starts_with("data-");
    if (!picture.url.empty()) return picture;
  }
  const auto source = image.attribute("src");
  return {is_data_url(source) ? inline_picture(trimmed(source)) : ""};
}

bool is_data_url(std::string_view url) {
  return equals_ignoring_case(trimmed(url).substr(0, 5), "data:");
}

bool is_decoration(const HtmlNode& image, std::string_view url) {
  for (const auto* side : {"width", "height"}) {
    if (is_tiny(image.attribute(side)) || is_tiny(style_of(image, side))) return true;
  }
  const auto classes = image.attribute("class");
  if (contains(classes, "emoji") || contains(classes, "smiley")) return true;
  const auto signs = {"/emoji/",
                      "/twemoji",
                      "/smilies/",
                      "/emoticons/",
                      "feedburner.com/~",
                      "/~r/",
                      "/~ff/",
                      "feedsportal.com/",
                      "feedblitz.com/",
                      "stats.wordpress.com/",
                      "pixel.wp.com/",
                      "/_/stat?",
                      "doubleclick.net/",
                      "gravatar.com/avatar",
                      "/pixel.gif",
                      "/spacer.gif",
                      "/1x1.",
                      "/blank.gif"};
  return std::ranges::any_of(signs, [url](const char* sign) { return contains(url, sign); });
}

}  // namespace serene
