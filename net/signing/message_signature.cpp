#include "net/signing/message_signature.hpp"

#include <fmt/core.h>
#include <sodium.h>

#include "util/bytes.hpp"
#include "util/error.hpp"

namespace serene {

Ed25519Key::Ed25519Key(std::string_view seed) {
  if (seed.size() != seed_bytes) {
    throw Failure{ErrorCode::bad_config,
                  fmt::format("a signing key has {} bytes, not {}", seed.size(), seed_bytes)};
  }
  initialise_sodium();
  crypto_sign_seed_keypair(public_.data(), secret_.data(), unsigned_data(seed));
}

std::string Ed25519Key::public_bytes() const {
  return {public_.begin(), public_.end()};
}

std::string Ed25519Key::sign(std::string_view message) const {
  std::string signature(crypto_sign_BYTES, '\0');
  crypto_sign_detached(writable_data(signature), nullptr, unsigned_data(message), message.size(),
                       secret_.data());
  return signature;
}

MessageSignature sign_message(const Ed25519Key& key, std::string_view label,
                              const std::vector<CoveredComponent>& components,
                              std::string_view parameters) {
  std::string base;
  std::string identifiers;
  for (const auto& [identifier, value] : components) {
    base.append(identifier).append(": ").append(value).append("\n");
    identifiers.append(identifiers.empty() ? "" : " ").append(identifier);
  }
  const auto covered = fmt::format("({}){}", identifiers, parameters);
  base.append("\"@signature-params\": ").append(covered);
  return {.input = fmt::format("{}={}", label, covered),
          .signature = fmt::format("{}=:{}:", label, to_base64(key.sign(base)))};
}

}  // namespace serene
