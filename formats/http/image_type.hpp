#pragma once

#include <string_view>

namespace serene {

// The media type that the bytes show, such as "image/png", or "" if they are no image (R14).
// Knows ICO, PNG, GIF, JPEG, WebP, AVIF, BMP and SVG.
std::string_view image_media_type(std::string_view bytes);

}  // namespace serene
