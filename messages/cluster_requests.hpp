#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/shard.hpp"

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

struct Written {
  using Answer = void;
  ShardWrite write;
};

// Tells the replicator each shard's standby, which is empty for the shards of other nodes.
struct CopyTo {
  using Answer = void;
  std::vector<ReplicaId> standbys;
};

struct CopyState {
  ReplicaId standby;      // empty until the standby is replicating
  bool complete = false;  // the standby has every write
};

struct DescribeCopies {
  using Answer = std::vector<CopyState>;
};

// Applies the writes that fit, syncs, and gives the version that each shard's copy stands at.
struct ReplicateWrites {
  using Answer = std::vector<Position>;
  std::uint64_t store = 0;  // the standby's store id; a standby with another refuses
  std::vector<Shard> shards;
  std::vector<ShardWrite> writes;
  SERENE_FIELDS(store, shards, writes)
};

// A part of a snapshot. The last one replaces the copy in a single write.
struct ReceiveSnapshot {
  using Answer = Nothing;
  ShardWrite part;
  std::uint32_t index = 0;
  bool last = false;
  SERENE_FIELDS(part, index, last)
};

// ---- Ownership

struct ClusterReport {
  std::size_t standby_shards = 0;
  bool draining = false;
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
