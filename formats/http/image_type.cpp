#include "formats/http/image_type.hpp"

#include "formats/text/scan.hpp"

namespace serene {
namespace {

using namespace std::string_view_literals;

// An HTML error page may hold an <svg> too, so it must be the first element.
bool is_svg(std::string_view rest) {
  take(rest, "\xEF\xBB\xBF");
  while (true) {
    take_while(rest, is_space);
    if (take(rest, "<!--")) {
      take_through(rest, "-->");
    } else if (take(rest, "<?")) {
      take_through(rest, "?>");
    } else if (take(rest, "<!DOCTYPE svg")) {
      take_while(rest, [](char letter) { return letter != '[' && letter != '>'; });
      if (take(rest, "[")) take_through(rest, "]");
      take_through(rest, ">");
    } else {
      return take(rest, "<svg") && !rest.empty() &&
             (is_space(rest.front()) || contains(">/:", rest.substr(0, 1)));
    }
  }
}

}  // namespace

std::string_view image_media_type(std::string_view bytes) {
  constexpr std::size_t shortest_image = 16;
  if (bytes.size() < shortest_image) return {};
  const auto has = [bytes](std::size_t at, std::string_view signature) {
    return bytes.substr(at).starts_with(signature);
  };
  if (has(0, "\x89PNG\r\n\x1A\n")) return "image/png";
  if (has(0, "GIF87a") || has(0, "GIF89a")) return "image/gif";
  if (has(0, "\xFF\xD8\xFF")) return "image/jpeg";
  if (has(0, "RIFF") && has(8, "WEBP")) return "image/webp";
  const auto brands = bytes.substr(8, 32);
  if (has(4, "ftyp") && (contains(brands, "avif") || contains(brands, "avis"))) return "image/avif";
  // These two signatures are so short that the fields after them must make sense too.
  if (has(0, "\0\0\1\0"sv) && !has(4, "\0\0"sv)) return "image/x-icon";
  if (has(0, "BM") && has(12, "\0\0"sv) && has(15, "\0"sv)) return "image/bmp";
  return is_svg(bytes) ? "image/svg+xml" : "";
}

}  // namespace serene
