#include "util/bytes.hpp"

#include <sodium.h>

#include "util/error.hpp"

namespace serene {
namespace {

int variant_of(Base64 alphabet) {
  return alphabet == Base64::url ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                                 : sodium_base64_VARIANT_ORIGINAL;
}

}  // namespace

std::string to_base64(std::string_view bytes, Base64 alphabet) {
  const int variant = variant_of(alphabet);
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), '\0');
  sodium_bin2base64(text.data(), text.size(), unsigned_data(bytes), bytes.size(), variant);
  text.pop_back();  // the terminator
  return text;
}

std::optional<std::string> from_base64(std::string_view text, Base64 alphabet) {
  std::string bytes(text.size(), '\0');
  std::size_t length = 0;
  if (sodium_base642bin(writable_data(bytes), bytes.size(), text.data(), text.size(), " \t\r\n",
                        &length, nullptr, variant_of(alphabet)) != 0) {
    return std::nullopt;
  }
  bytes.resize(length);
  return bytes;
}

std::string sha256(std::string_view bytes) {
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(writable_data(digest), unsigned_data(bytes), bytes.size());
  return digest;
}

std::string random_bytes(std::size_t count) {
  initialise_sodium();
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

void initialise_sodium() {
  static const bool ready = sodium_init() >= 0;
  if (!ready) throw Failure{ErrorCode::unavailable, "libsodium cannot start"};
}

}  // namespace serene
