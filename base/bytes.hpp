#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

std::string to_base64(std::string_view bytes);     // padded
std::string to_base64url(std::string_view bytes);  // unpadded
std::optional<std::string> from_base64(std::string_view text);

std::string sha256(std::string_view bytes);

// Fit for keys.
std::string random_bytes(std::size_t count);

// For C libraries.
inline const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

inline unsigned char* writable_data(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void initialise_sodium();

}  // namespace serene
