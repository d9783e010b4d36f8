#include "net/signing/key_ring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "net/signing/message_signature.hpp"
#include "util/bytes.hpp"

namespace serene {
namespace {

SigningKey new_key(Time signs_from) {
  return {.seed = random_bytes(Ed25519Key::seed_bytes), .signs_from = signs_from};
}

}  // namespace

KeyRing new_key_ring(Time now) {
  return {.generation = 1, .keys = {new_key(now)}};
}

std::string public_key(const SigningKey& key) {
  return to_base64(Ed25519Key{key.seed}.public_bytes(), Base64::url);
}

std::string key_id(const SigningKey& key) {
  return to_base64(
      sha256(fmt::format(R"({{"crv":"Ed25519","kty":"OKP","x":"{}"}})", public_key(key))),
      Base64::url);
}

const SigningKey& signing_key(const KeyRing& ring, Time now) {
  // The oldest key also serves a clock that is behind the one that made the ring.
  const auto* newest_started = &ring.keys.at(0);
  for (const auto& key : ring.keys) {
    if (key.signs_from <= now) newest_started = &key;
  }
  return *newest_started;
}

std::vector<SigningKey> published_keys(const KeyRing& ring, Time now) {
  std::vector<SigningKey> published;
  std::ranges::copy_if(ring.keys, std::back_inserter(published),
                       [&](const SigningKey& key) { return !key.retired(now); });
  return published;
}

Result<KeyRing> rotated(const KeyRing& ring, Time now) {
  const auto published = published_keys(ring, now);
  if (published.size() > 1) {
    const auto ends = published.front().retires_at.value_or(end_of_time);
    return fail(Error{.code = ErrorCode::unavailable,
                      .message = "a key rotation is under way until " + to_rfc3339(ends),
                      .retry_at = ends});
  }
  const auto changeover = now + directory_max_age + rotation_margin;
  auto outgoing = signing_key(ring, now);
  outgoing.retires_at = changeover + signature_lifetime + rotation_margin;
  return KeyRing{.generation = ring.generation + 1, .keys = {outgoing, new_key(changeover)}};
}

bool supersedes(const KeyRing& offered, const KeyRing& held) {
  if (offered.generation != held.generation) return offered.generation > held.generation;
  // Two nodes rotated at once. Either choice will do, so long as all make the same one.
  return std::ranges::lexicographical_compare(held.keys, offered.keys,
                                              [](const SigningKey& left, const SigningKey& right) {
                                                return left.fields() < right.fields();
                                              });
}

}  // namespace serene
