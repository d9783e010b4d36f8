#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// How long verifiers may cache the key directory, and how long a request's signature holds.
constexpr Duration directory_max_age = one_day;
constexpr Duration signature_lifetime = 120s;
// Added at each step of a rotation, for clocks that differ and nodes that hear of it late.
constexpr Duration rotation_margin = 1h;

struct SigningKey {
  std::string seed;  // the 32 secret bytes of an Ed25519 key
  Time signs_from;
  std::optional<Time> retires_at;  // when it leaves the directory
  SERENE_FIELDS(seed, signs_from, retires_at)

  bool retired(Time now) const { return retires_at && *retires_at <= now; }
};

// The cluster's keys, oldest first and never none. A rotation is written down in advance as times,
// so nodes that hold the same ring switch together without a further message.
struct KeyRing {
  std::uint64_t generation = 0;
  std::vector<SigningKey> keys;
  SERENE_FIELDS(generation, keys)
};

KeyRing new_key_ring(Time now);

// The public key as a JWK's "x", and that JWK's thumbprint (RFC 7638).
std::string public_key(const SigningKey& key);
std::string key_id(const SigningKey& key);

const SigningKey& signing_key(const KeyRing& ring, Time now);
std::vector<SigningKey> published_keys(const KeyRing& ring, Time now);

// Adds a key that is published at once and signs when every cached directory holds it. The old one
// retires after its last signature has expired. Refuses until the previous rotation has ended.
Result<KeyRing> rotated(const KeyRing& ring, Time now);

// A total order, so that nodes that exchange rings all end with the same one.
bool supersedes(const KeyRing& offered, const KeyRing& held);

std::filesystem::path key_ring_file(const std::filesystem::path& secrets_dir);

// Nothing if the folder holds no ring. Throws Failure if it is unreadable or damaged.
std::optional<KeyRing> load_key_ring(const std::filesystem::path& secrets_dir);

// Atomic and synced. Processes may share the folder: a ring never replaces one that supersedes it.
void save_key_ring(const std::filesystem::path& secrets_dir, const KeyRing& ring);

// Saves a new ring unless the folder has one, and says whether it did.
bool create_key_ring(const std::filesystem::path& secrets_dir, Time now);

}  // namespace serene
