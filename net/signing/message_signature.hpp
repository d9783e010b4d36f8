#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace serene {

class Ed25519Key {
 public:
  static constexpr std::size_t seed_bytes = 32;

  // Throws Failure if the seed has another length.
  explicit Ed25519Key(std::string_view seed);

  std::string public_bytes() const;
  std::string sign(std::string_view message) const;

 private:
  std::array<unsigned char, 32> public_{};
  std::array<unsigned char, 64> secret_{};
};

// One line of a signature base. The identifier is as serialised, such as `"@authority";req`.
struct CoveredComponent {
  std::string_view identifier;
  std::string_view value;
};

// One member each of the headers Signature-Input and Signature.
struct MessageSignature {
  std::string input;
  std::string signature;
};

// RFC 9421 section 3.1. The parameters are as serialised, such as `;created=1;keyid="a"`.
MessageSignature sign_message(const Ed25519Key& key, std::string_view label,
                              const std::vector<CoveredComponent>& components,
                              std::string_view parameters);

}  // namespace serene
