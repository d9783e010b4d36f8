#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "net/signing/key_ring.hpp"
#include "net/signing/message_signature.hpp"
#include "net/signing/secret_files.hpp"
#include "util/bytes.hpp"

namespace serene {
namespace {

using nlohmann::json;

constexpr int format_version = 1;

Time time_from(const json& milliseconds) {
  return Time{Duration{milliseconds.get<std::int64_t>()}};
}

Result<KeyRing> ring_from(const json& document) {
  if (document.at("format") != format_version) {
    return fail(ErrorCode::bad_config, "it comes from another version of serenebot");
  }
  KeyRing ring{.generation = document.at("generation").get<std::uint64_t>()};
  for (const auto& stored : document.at("keys")) {
    SigningKey key{.seed = from_base64(stored.at("seed").get<std::string>()).value_or(""),
                   .signs_from = time_from(stored.at("signs_from_ms"))};
    if (stored.contains("retires_at_ms")) key.retires_at = time_from(stored.at("retires_at_ms"));
    if (key.seed.size() != Ed25519Key::seed_bytes || stored.at("id") != key_id(key)) {
      return fail(ErrorCode::bad_config, "it is damaged: a key does not match its id");
    }
    ring.keys.push_back(std::move(key));
  }
  if (ring.keys.empty()) return fail(ErrorCode::bad_config, "it is damaged: it holds no key");
  return ring;
}

Result<KeyRing> parse_ring(const std::string& text) {
  try {
    return ring_from(json::parse(text));
  } catch (const json::exception&) {
    // The library's message would quote the file, which is secret.
    return fail(ErrorCode::bad_config, "it is damaged: it is not a key ring in JSON");
  }
}

std::string text_of(const KeyRing& ring) {
  auto keys = json::array();
  for (const auto& key : ring.keys) {
    json stored{{"id", key_id(key)},
                {"seed", to_base64(key.seed)},
                {"signs_from_ms", key.signs_from.time_since_epoch().count()}};
    if (key.retires_at) stored["retires_at_ms"] = key.retires_at->time_since_epoch().count();
    keys.push_back(std::move(stored));
  }
  const json document{{"format", format_version}, {"generation", ring.generation}, {"keys", keys}};
  return document.dump(2) + "\n";
}

}  // namespace

std::filesystem::path key_ring_file(const std::filesystem::path& secrets_dir) {
  return secrets_dir / "signing-keys.json";
}

std::optional<KeyRing> load_key_ring(const std::filesystem::path& secrets_dir) {
  const auto file = key_ring_file(secrets_dir);
  const auto text = read_secret(file);
  if (!text) return std::nullopt;
  auto ring = parse_ring(*text);
  if (!ring) {
    throw Failure{ErrorCode::bad_config,
                  fmt::format("cannot use {}: {}", file.string(), ring.error().message)};
  }
  return std::move(*ring);
}

void save_key_ring(const std::filesystem::path& secrets_dir, const KeyRing& ring) {
  const LockedFolder folder{secrets_dir};
  const auto held = load_key_ring(secrets_dir);
  if (held && !supersedes(ring, *held)) return;
  folder.write(key_ring_file(secrets_dir), text_of(ring), LockedFolder::owner_only);
}

bool create_key_ring(const std::filesystem::path& secrets_dir, Time now) {
  const LockedFolder folder{secrets_dir};
  const auto file = key_ring_file(secrets_dir);
  if (read_secret(file)) return false;
  folder.write(file, text_of(new_key_ring(now)), LockedFolder::owner_only);
  return true;
}

}  // namespace serene
