#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

enum class Base64 : std::uint8_t {
  standard,  // padded
  url,       // safe in a URL, and unpadded
};

std::string to_base64(std::string_view bytes, Base64 alphabet = Base64::standard);
// Passes over white space.
std::optional<std::string> from_base64(std::string_view text, Base64 alphabet = Base64::standard);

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
