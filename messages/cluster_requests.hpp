#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/shard.hpp"
#include "net/etcd/coordinator.hpp"

// The messages that only a cluster needs, in the manner of requests.hpp.
namespace serene {

// Raised when nodes of two releases can no longer work together.
constexpr std::uint32_t protocol_version = 2;

// A node together with its store. After its disk is wiped, a node is another replica.
struct ReplicaId {
  std::string node;
  std::uint64_t store = 0;
  SERENE_FIELDS(node, store)

  bool operator==(const ReplicaId&) const = default;
};

// The first message on a connection. The answer is the name of the node reached.
struct Hello {
  using Answer = std::string;
  SERENE_FIELDS()
};

// Any message between processes, encoded.
struct Envelope {
  std::uint32_t protocol = protocol_version;
  std::uint32_t kind = 0;  // an index into RemoteRequests
  std::string request;
  SERENE_FIELDS(protocol, kind, request)
};

// Sends an envelope to a peer, and gives the encoded answer. Fails with out_of_reach.
struct CallPeer {
  using Answer = std::string;
  std::string node;
  Envelope envelope;
  Duration timeout{};
};

// ---- Standby copies

// What bounds the memory and the disk that copying takes.
struct ReplicationLimits {
  std::size_t message_bytes = 2'000'000;  // of writes in one message, and again of transfers
  std::size_t unsent_bytes = 32'000'000;  // beyond this, followers catch up from the log
  std::size_t key_bytes = 8'000'000;      // beyond this many in changed keys, they get a snapshot
  Duration log_retention = 30min;         // at least, and at most twice that
};

struct Written {
  using Answer = void;
  ShardWrite write;
};

// Tells the replicator which replicas are to follow each shard: none for those of other nodes.
struct SetFollowers {
  using Answer = void;
  std::vector<std::vector<ReplicaId>> by_shard;
};

struct FollowerState {
  ReplicaId replica;
  bool following = false;  // it takes the writes as they come
  bool complete = false;   // it has every write
  Duration lag{};          // the age of the oldest write that it may lack
};

struct ReplicationReport {
  std::vector<std::vector<FollowerState>> by_shard{shard_count};
  std::map<std::string, Time> failing_since;  // by node
  std::uint64_t bytes_sent = 0;
};

struct DescribeReplication {
  using Answer = ReplicationReport;
};

struct Replicated {
  std::map<Shard, Position> versions;
  std::map<Shard, Divergence> divergences;  // as many of those asked for as fit
  SERENE_FIELDS(versions, divergences)
};

// All that an owner has for one follower just now. The answer comes once it is synced.
struct Replicate {
  using Answer = Replicated;
  std::uint64_t store = 0;    // the follower's store id; a node with another refuses
  std::vector<Shard> shards;  // whose versions are wanted
  std::vector<ShardWrite> writes;
  std::map<Shard, std::vector<Position>> histories;  // of the shards whose divergence is wanted
  std::vector<TransferPart> parts;
  SERENE_FIELDS(store, shards, writes, histories, parts)
};

struct StoredCopies {
  std::uint64_t store = 0;
  std::vector<Position> versions;  // by shard
  SERENE_FIELDS(store, versions)
};

struct ListCopies {
  using Answer = StoredCopies;
  SERENE_FIELDS()
};

// ---- The cluster's time

struct ClockReading {
  Time now;
  bool settled = false;  // the node has adopted the cluster's time
  SERENE_FIELDS(now, settled)
};

struct ReadClock {
  using Answer = ClockReading;
  SERENE_FIELDS()
};

// ---- The lease

// Has the lease actor check etcd at once, and from then on about once a second, as this member.
struct Announce {
  using Answer = void;
  std::string member;  // encoded
};

// Stops the checks and deletes the member's key, so that its peers need not wait for it to expire.
struct Resign {
  using Answer = Nothing;
};

// The outcome of a check. The pointer is the same for as long as the rows are.
struct EtcdChecked {
  using Answer = void;
  Result<std::shared_ptr<const std::vector<Coordinator::Row>>> rows;
};

// ---- Ownership

struct ClusterReport {
  std::size_t standby_shards = 0;
  bool draining = false;
  std::size_t unprotected_shards = 0;
  std::size_t moving_shards = 0;
  Duration replication_lag{};
  std::uint64_t replicated_bytes = 0;
};

struct DescribeCluster {
  using Answer = ClusterReport;
};

// Hands every shard over, and answers when none is left. The node takes none until it restarts.
struct Drain {
  using Answer = Nothing;
  bool leaving = false;  // the process is about to end, so release even what no peer can take
};

}  // namespace serene
