#pragma once

#include <map>
#include <optional>

#include "model/shard.hpp"
#include "model/statuses.hpp"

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
  std::uint64_t founding = 0;                  // of the shard table under which it was last claimed
  Time last_event_at;                          // when the latest event was first logged
  std::int64_t prior_bytes = 0;                // in Table::prior, and so in etcd
  std::int64_t document_bytes = 0;             // in Table::document
  SERENE_RECORD(version, feeds, last_event, trimmed_to, event_bytes, failing, founding,
                last_event_at, prior_bytes, document_bytes)
};

// How much of a shard's instructions in etcd the store has applied.
struct EtcdProgress {
  std::uint64_t generation = 0;  // these two as in the shard's fence
  Position mark;
  std::int64_t revision = 0;  // etcd's
  SERENE_RECORD(generation, mark, revision)
};

// What is left of a subscription, a host's controls or a token that has ended. The store keeps it
// for good, so that no copy can bring back what it ended, however late that returns.
struct Tombstone {
  std::uint64_t stamp = 0;
  std::optional<Time> in_etcd_until;  // nothing once etcd's has been dropped
  SERENE_RECORD(stamp, in_etcd_until)
};

}  // namespace serene
