#pragma once

#include <map>

#include "base/shard.hpp"
#include "base/statuses.hpp"

// What a shard stores about itself.
namespace serene {

// Rewritten by every write to its shard.
struct ShardHead {
  Position version;
  std::uint64_t feeds = 0;
  std::uint64_t last_event = 0;  // a sequence number
  Position trimmed_to;           // no event up to here is retained
  std::uint64_t event_bytes = 0;
  std::map<FeedStatus, std::int64_t> failing;  // how many feeds have each status but active
  SERENE_RECORD(version, feeds, last_event, trimmed_to, event_bytes, failing)
};

// How much of a shard's subscriptions and pauses in etcd the store has applied.
struct EtcdProgress {
  std::uint64_t generation = 0;  // these two as in the shard's fence
  Position mark;
  std::int64_t revision = 0;  // etcd's
  SERENE_RECORD(generation, mark, revision)
};

}  // namespace serene
