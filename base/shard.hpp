#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace serene {

// The unit of ownership. Every stored key starts with its shard.
using Shard = std::uint8_t;
constexpr std::size_t shard_count = 256;

inline Shard shard_of(std::string_view host) {
  return static_cast<Shard>(stable_hash(host));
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

}  // namespace serene
