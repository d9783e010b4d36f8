#pragma once

#include <set>
#include <string>
#include <vector>

#include "actors/cluster/membership.hpp"
#include "storage/shard_head.hpp"

// The shard table, and the rules that decide who should own each shard, as plain functions.
namespace serene {

struct ShardRow {
  ReplicaId owner;
  std::uint64_t incarnation = 0;  // of the owner's process; zero while it is released
  std::uint64_t epoch = 0;
  ReplicaId standby;            // the other replica that is in sync, if there is one
  bool no_wait_needed = false;  // no previous owner can still be fetching
  bool unused = false;          // format 1 said here whether etcd had the subscriptions
  ReplicaId lagging;            // while there is no standby: a replica that has fallen out of sync
  std::vector<Loss> losses;
  SERENE_RECORD(owner, incarnation, epoch, standby, no_wait_needed, unused, lagging, losses)

  bool operator==(const ShardRow&) const = default;
  bool released() const { return incarnation == 0; }
};

// One key in etcd, changed only by compare-and-swap.
struct ShardTable {
  // The number stands for all of etcd's records. An older table needs no other change than that.
  static constexpr std::uint32_t current_format = 3;

  std::uint32_t format = current_format;
  std::uint64_t cluster_id = 0;
  std::vector<ShardRow> rows;
  // New for each first table. The epochs of copies from two foundings say nothing of each other.
  std::uint64_t founding = 0;
  SERENE_RECORD(format, cluster_id, rows, founding)
};

// The cluster as one node sees it. The sets hold names of nodes.
struct LocalView {
  Member me;
  std::uint64_t founding = 0;  // of the table
  std::vector<Member> peers;   // the others that etcd lists, or did a moment ago
  std::set<std::string> reachable;
  std::set<std::string> departed;  // surely missing from etcd
  std::set<std::string> awaited;   // gone or going so lately that their copies are not rebuilt yet
  std::set<std::string> cut_off;   // listed there, but out of reach for a while now
  std::set<std::string> given_up;  // departed for longer than `give_up_after`
  std::set<std::string> failing;   // in reach, but they do not store what they are sent

  // The peer with this store, if it is in reach.
  const Member* usable(const ReplicaId& replica) const;
};

// A first table, which gives each shard to the member with its newest copy. `absent` are the
// configured nodes that are not among them.
ShardTable bootstrap_table(const std::vector<Member>& members,
                           const std::vector<std::string>& absent, Time now);

// Whether the table counts on another store of this member's node for a shard that no member has.
bool replaces_needed_store(const ShardTable& table, const Member& member,
                           const std::vector<Member>& members);

// For a shard that this process does not hold.
bool should_claim(const ShardRow& row, Shard shard, const LocalView& view);
// `stored` is the head of the claimant's own copy. One that was not in sync gives the shard up: the
// row then notes a Loss, unless a restored table names stores that running nodes have replaced.
ShardRow claimed(ShardRow row, const Member& me, const ShardHead& stored, Time now,
                 bool holder_is_away = false);

// The epoch of a claim by this process.
std::uint64_t epoch_after(std::uint64_t last, const Member& me, Time now);

// Ends the losses that a copy makes good, now that the shard has all that it had.
void note_copy_read(ShardRow& row, const Member& holder);

// Releases a shard to its standby, whose copy must be complete.
ShardRow handed_over(ShardRow row);
// Releases a shard for the owner's next process, or for its standby if that does not come.
ShardRow released(ShardRow row);
// Passes a claim on to another replica, once the claimant has waited and before it has written
// anything. The claimant becomes the standby if its copy is in sync.
ShardRow passed_on(ShardRow row, const ReplicaId& newer, bool in_sync);

// The rest are for a shard that this node owns.

// The replica that should be its standby. It may be one that is away, and none if no peer will do.
ReplicaId wanted_standby(const ShardRow& row, Shard shard, const LocalView& view);

// The replicas to send its writes to: the wanted standby, and the old one until that is in sync.
std::vector<ReplicaId> followers_of(const ShardRow& row, Shard shard, const LocalView& view);

// Lists as the standby the best of the replicas that are in sync. Without one, the listed standby
// stays unless it is `lost`: it must not claim the shard with stale data.
ShardRow with_standby(ShardRow row, const ReplicaId& wanted, const std::vector<ReplicaId>& in_sync,
                      bool lost);

// Whether the listed standby should become the owner.
bool should_hand_over(const ShardRow& row, Shard shard, const LocalView& view);

// Whether any peer could take this node's shards.
bool has_successor(const LocalView& view);

}  // namespace serene
