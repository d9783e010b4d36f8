#pragma once

#include <vector>

#include "util/enum_names.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// What a token of the HTTP API may do. Stored by number: append only.
enum class Scope : std::uint8_t { read, app, admin, mirror };

constexpr auto names_of(Scope /*scope*/) {
  return named("read", "app", "admin", "mirror");
}

// The mirror subscribes to feeds, so `read` does not include it.
constexpr bool includes(Scope held, Scope needed) {
  if (held == Scope::admin || held == needed) return true;
  return held == Scope::app && (needed == Scope::read || needed == Scope::mirror);
}

struct StoredToken {
  std::string name;
  Scope scope = Scope::read;
  Time created_at;
  std::string digest;  // SHA-256, which suffices for 256 random bits
  SERENE_RECORD(name, scope, created_at, digest)
};

// How format 2 kept them: under one key, in etcd or in a single node's store.
struct TokenList {
  std::vector<StoredToken> tokens;
  SERENE_FIELDS(tokens)
};

}  // namespace serene
