#include "formats/http/image_shape.hpp"

#include <charconv>
#include <cmath>

#include "formats/http/image_type.hpp"
#include "formats/text/scan.hpp"

namespace serene {
namespace {

// Zero where it is not known.
struct Size {
  double width = 0;
  double height = 0;
};

// These two read bytes past the end as zero.
std::uint32_t big_endian(std::string_view bytes, std::size_t at, std::size_t length) {
  std::uint32_t number = 0;
  for (const auto end = at + length; at < end; ++at)
    number = number << 8U | (at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U);
  return number;
}

std::uint32_t little_endian(std::string_view bytes, std::size_t at, std::size_t length) {
  std::uint32_t number = 0;
  while (length > 0) number = number << 8U | big_endian(bytes, at + --length, 1);
  return number;
}

Size size_of(std::int64_t width, std::int64_t height) {
  return {static_cast<double>(std::abs(width)), static_cast<double>(std::abs(height))};
}

Size jpeg_size(std::string_view bytes) {
  for (std::size_t at = 2; big_endian(bytes, at, 1) == 0xFF;
       at += 2 + big_endian(bytes, at + 2, 2)) {
    const auto marker = big_endian(bytes, at + 1, 1);
    if (marker >= 0xC0 && marker <= 0xC3)
      return size_of(big_endian(bytes, at + 7, 2), big_endian(bytes, at + 5, 2));
  }
  return {};
}

Size webp_size(std::string_view bytes) {
  const auto chunk = bytes.substr(12, 4);
  if (chunk == "VP8X")
    return size_of(little_endian(bytes, 24, 3) + 1, little_endian(bytes, 27, 3) + 1);
  constexpr std::uint32_t side = 0x3FFF;
  if (chunk == "VP8 ")
    return size_of(little_endian(bytes, 26, 2) & side, little_endian(bytes, 28, 2) & side);
  const auto sides = little_endian(bytes, 21, 4);
  return size_of((sides & side) + 1, (sides >> 14U & side) + 1);
}

double take_number(std::string_view& rest) {
  take_while(rest,
             [](char letter) { return is_space(letter) || is_quote(letter) || letter == ','; });
  double number = 0;
  rest = {std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed).ptr,
          rest.end()};
  return rest.starts_with('%') ? 0 : number;
}

Size svg_size(std::string_view bytes) {
  take_through(bytes, "<svg");
  const auto tag = take_through(bytes, ">");
  const auto value_of = [tag](std::string_view name) {
    for (auto at = tag.find(name); at != std::string_view::npos; at = tag.find(name, at + 1)) {
      if (at > 0 && is_space(tag[at - 1])) return tag.substr(at + name.size());
    }
    return tag.substr(tag.size());
  };
  auto width = value_of("width=");
  auto height = value_of("height=");
  if (const Size size{take_number(width), take_number(height)}; size.width > 0 && size.height > 0)
    return size;
  auto box = value_of("viewBox=");
  take_number(box);
  take_number(box);
  return {take_number(box), take_number(box)};
}

Size size_in(std::string_view bytes) {
  const auto type = image_media_type(bytes);
  if (type == "image/png") return size_of(big_endian(bytes, 16, 4), big_endian(bytes, 20, 4));
  if (type == "image/gif") return size_of(little_endian(bytes, 6, 2), little_endian(bytes, 8, 2));
  if (type == "image/jpeg") return jpeg_size(bytes);
  if (type == "image/webp") return webp_size(bytes);
  if (type == "image/svg+xml") return svg_size(bytes);
  if (type == "image/bmp") {
    return size_of(static_cast<std::int32_t>(little_endian(bytes, 18, 4)),
                   static_cast<std::int32_t>(little_endian(bytes, 22, 4)));
  }
  if (type != "image/avif") return {};
  take_through(bytes, "ispe");
  return size_of(big_endian(bytes, 4, 4), big_endian(bytes, 8, 4));
}

}  // namespace

bool is_oblong(std::string_view bytes) {
  constexpr double squarest_oblong = 1.5;
  const auto [width, height] = size_in(bytes);
  return width > 0 && height > 0 && std::max(width / height, height / width) > squarest_oblong;
}

}  // namespace serene
