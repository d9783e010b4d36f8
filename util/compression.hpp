#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

// One Zstandard frame.
std::string compressed(std::string_view plain);

// Nothing if the frame is damaged, or holds more than `most_bytes`.
std::optional<std::string> decompressed(std::string_view frame, std::size_t most_bytes);

}  // namespace serene
