#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/instruction.hpp"
#include "model/lineage.hpp"
#include "model/shard.hpp"
#include "net/etcd/coordinator.hpp"
#include "util/error.hpp"

// The messages that only a cluster needs, in the manner of requests.hpp.
namespace serene {

// Raised when nodes of two releases can no longer work together.
constexpr std::uint32_t protocol_version = 3;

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

struct Followers {
  std::uint64_t epoch = 0;  // in which this node has the shard open; zero if it has not
  std::vector<ReplicaId> fed;
  // Those that etcd lists as the standby, or may come to. Nothing is shown before they have it.
  std::vector<ReplicaId> awaited;
};

struct SetFollowers {
  using Answer = void;
  std::vector<Followers> by_shard;
};

// Answered once the awaited replicas of these shards have these versions, or are no longer awaited.
// Fails with out_of_reach if a shard moves first, or if that takes too long.
struct AwaitCopies {
  using Answer = Nothing;
  std::map<Shard, Position> versions;
};

struct FollowerState {
  ReplicaId replica;
  bool following = false;      // it takes the writes as they come
  bool complete = false;       // it has every write
  Duration lag{};              // the age of the oldest write that it may lack
  bool has_all_shown = false;  // and is awaited, so that it may be listed as the standby
  bool unread = false;         // its copy has writes that the owner's does not cover
};

struct ShardReport {
  std::vector<FollowerState> followers;
  std::map<std::string, Time> holding_up_since;  // the nodes that an answer waits for
};

struct ReplicationReport {
  std::vector<ShardReport> by_shard{shard_count};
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
  std::map<Shard, History> histories;  // of the shards whose divergence is wanted
  std::vector<TransferPart> parts;
  SERENE_FIELDS(store, shards, writes, histories, parts)
};

struct StoredCopy {
  Position version;
  std::uint64_t founding = 0;  // as in ShardHead
  bool open = false;           // its node still writes to it
  SERENE_FIELDS(version, founding, open)
};

struct StoredCopies {
  std::uint64_t store = 0;
  std::vector<StoredCopy> by_shard;
  SERENE_FIELDS(store, by_shard)
};

struct ListCopies {
  using Answer = StoredCopies;
  SERENE_FIELDS()
};

// Whether the node's copy of a shard has all that a copy at this version has.
struct CoversCopy {
  using Answer = bool;
  Shard shard = 0;
  Position version;
  SERENE_FIELDS(shard, version)
};

// ---- Carrying

// Where the reading of a copy goes on. Its instructions come first, and then its events.
struct CopyCursor {
  std::optional<std::string> instructions_after;  // a key; nothing once they have been read
  Position events_after;
  SERENE_FIELDS(instructions_after, events_after)
};

// Some of what a copy has and its shard's owner may lack.
struct CopyPage {
  Instructions instructions;
  std::map<Position, std::string> events;
  std::map<std::string, std::string> offsets;  // encoded, by consumer
  bool related = false;                        // the two copies have some epoch in common
  std::optional<CopyCursor> next;
  Lineage lineage;  // of the copy, on the last page
  SERENE_FIELDS(instructions, events, offsets, related, next, lineage)
};

// Fails with out_of_reach unless the copy is closed and at this version.
struct ReadCopy {
  using Answer = CopyPage;
  Shard shard = 0;
  Position version;
  Lineage owners;
  std::optional<CopyCursor> cursor;  // nothing for the first page
  SERENE_FIELDS(shard, version, owners, cursor)
};

struct Carried {
  std::uint64_t store = 0;          // the peer's
  std::set<Shard> covered;          // nothing is left that only the peer's copy has
  std::map<Shard, Position> ahead;  // the peer's copy has a higher epoch, so it was not read
};

// Carries into these shards, which this node serves, whatever only a peer's copies have.
struct CarryFrom {
  using Answer = Carried;
  std::string node;
  std::vector<Shard> shards;
};

// ---- The cluster's time

struct ClockReading {
  Time now;
  bool settled = false;    // the node has adopted the cluster's time
  Time earliest_credible;  // by what its store, or one that it has heard of, has seen
  SERENE_FIELDS(now, settled, earliest_credible)
};

struct ReadClock {
  using Answer = ClockReading;
  SERENE_FIELDS()
};

// Answered once the node has adopted the cluster's time.
struct AwaitClock {
  using Answer = Nothing;
};

// ---- The lease

// Has the lease actor check etcd at once, and from then on about once a second, as this member.
struct Announce {
  using Answer = void;
  std::string member;  // encoded
};

// Stops the checks until the next Announce, and deletes the member's key, so that its peers need
// not wait for it to expire.
struct Resign {
  using Answer = Nothing;
};

// The outcome of a check. The pointer is the same for as long as the rows are.
struct EtcdChecked {
  using Answer = void;
  Result<std::shared_ptr<const std::vector<Coordinator::Row>>> rows;
};

// ---- Ownership

// A shard went on without the copies that had all that it had shown.
struct Loss {
  // Any one of them will do. A store of zero is any of that node's that is not `ruled_out`.
  std::vector<ReplicaId> holders;
  Time from;  // the events between these may be missing
  Time until;
  std::vector<ReplicaId> ruled_out;
  SERENE_RECORD(holders, from, until, ruled_out)
  bool operator==(const Loss&) const = default;
};

struct ClusterReport {
  std::size_t standby_shards = 0;
  bool draining = false;
  std::size_t unprotected_shards = 0;
  std::size_t moving_shards = 0;
  Duration replication_lag{};
  std::uint64_t replicated_bytes = 0;
  std::map<Shard, std::vector<Loss>> losses;  // of the whole cluster
};

// etcd may be in reach and yet take no writes.
struct EtcdWriteFailed {
  using Answer = void;
};

// A follower fails or keeps an answer waiting, or the replicator has forgotten its followers.
struct CopyingHeldUp {
  using Answer = void;
};

// How many shards are now being compared with etcd, or written back to it.
struct ShardsInDoubt {
  using Answer = void;
  std::size_t count = 0;
};

struct DescribeCluster {
  using Answer = ClusterReport;
};

// Forgets every Loss in the shard table, and gives how many shards had one.
struct WriteOff {
  using Answer = std::size_t;
};

// Gives the founding of the shard table under which the node is fetching, if it is.
struct WhichCluster {
  using Answer = std::optional<std::uint64_t>;
  SERENE_FIELDS()
};

// Hands every shard over, and answers when none is left. The node takes none until it restarts, or
// until that is undone.
struct Drain {
  using Answer = Nothing;
  bool leaving = false;  // the process is about to end, so release even what no peer can take
  bool undo = false;
};

}  // namespace serene
