#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/fields.hpp"
#include "util/text.hpp"
#include "util/time.hpp"

namespace serene {

// The unit of ownership. Every stored key starts with its shard.
using Shard = std::uint8_t;
// Stored data depends on it. Only the simulation lowers it, between runs, since most of a run's
// work is done once for each shard.
inline std::size_t shard_count = 256;

// One value for each shard.
template <class T>
struct PerShard : std::vector<T> {
  PerShard() : std::vector<T>(shard_count) {}
};

inline Shard shard_of(std::string_view host) {
  return static_cast<Shard>(stable_hash(host) % shard_count);
}

inline std::vector<Shard> all_shards() {
  std::vector<Shard> shards(shard_count);
  for (std::size_t index = 0; index < shard_count; ++index) {
    shards[index] = static_cast<Shard>(index);
  }
  return shards;
}

// A point in a shard's history, of its writes or of its events. Each claim of a shard raises its
// epoch, so whatever a successor adds sorts after all that its predecessor did, copied or not.
struct Position {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;
  SERENE_FIELDS(epoch, sequence)

  auto operator<=>(const Position&) const = default;
};

// The epoch of a new claim. It is taken from the clock, because a store or an etcd that was
// restored from a backup has forgotten the epochs since, while cursors and receipts still hold
// them.
inline std::uint64_t next_epoch(std::uint64_t last, Time now) {
  return std::max<std::uint64_t>(last + 1, std::max(now, Time{}).time_since_epoch().count());
}

struct Operation {
  enum class Kind : std::uint8_t { put, erase, erase_range };

  Kind kind = Kind::put;
  std::string key;
  std::string value;  // for a range, the first key beyond it
  SERENE_FIELDS(kind, key, value)
};

// Applied in order, and all or nothing.
using Batch = std::vector<Operation>;

// One write to a shard. A copy may apply it only if it stands exactly at `before`.
struct ShardWrite {
  Shard shard = 0;
  Position before;
  Batch batch;
  SERENE_FIELDS(shard, before, batch)
};

// Where a copy of a shard parts from its owner's history.
struct Divergence {
  Position version;                // of the copy
  std::optional<Position> common;  // the last version that both have had, if the copy can tell
  std::vector<std::string> keys;   // those that the copy has changed since then
  SERENE_FIELDS(version, common, keys)
};

// A part of what brings a copy to `version` in one step. The keys of all its parts are in order.
struct TransferPart {
  Shard shard = 0;
  Position replaces;      // where the copy must stand, since the owner has all that it had there
  bool snapshot = false;  // otherwise it has only the keys in which the copy differs
  Position version;
  std::uint32_t index = 0;
  bool last = false;
  Batch batch;
  SERENE_FIELDS(shard, replaces, snapshot, version, index, last, batch)
};

// About how many bytes it takes, in memory or in a message.
inline std::size_t size_of(const Batch& batch) {
  std::size_t bytes = 0;
  for (const auto& each : batch) bytes += sizeof each + each.key.size() + each.value.size();
  return bytes;
}

}  // namespace serene
