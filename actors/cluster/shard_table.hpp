#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "actors/cluster/membership.hpp"

// The shard table, and the rules that decide who should own each shard, as plain functions.
namespace serene {

struct ShardRow {
  ReplicaId owner;
  std::uint64_t incarnation = 0;  // of the owner's process; zero while it is released
  std::uint64_t epoch = 0;
  ReplicaId standby;  // the other replica that is up to date, if there is one
  bool no_wait_needed =
      false;             // no previous owner can still be fetching, so this one need not wait
  bool in_etcd = false;  // etcd has the shard's subscriptions and pauses
  SERENE_RECORD(owner, incarnation, epoch, standby, no_wait_needed, in_etcd)

  bool operator==(const ShardRow&) const = default;
  bool released() const { return incarnation == 0; }
};

// One key in etcd, changed only by compare-and-swap.
struct ShardTable {
  static constexpr std::uint32_t current_format = 1;

  std::uint32_t format = current_format;
  std::uint64_t cluster_id = 0;
  std::vector<ShardRow> rows;
  SERENE_RECORD(format, cluster_id, rows)
};

// The cluster as one node sees it.
struct LocalView {
  Member me;
  std::vector<Member> peers;  // the others that etcd lists
  std::set<std::string> reachable;
  std::set<std::string> given_up;  // nodes that have been absent for longer than `give_up_after`
  // Whether a peer missing from etcd counts as absent. It does not just after this node has reached
  // etcd, since after an outage the peers may reconnect a moment later.
  bool absence_counts = false;
};

// A first table, which gives each shard to the member with its newest copy.
ShardTable bootstrap_table(const std::vector<Member>& members);

bool should_claim(const ShardRow& row, Shard shard, const LocalView& view);
ShardRow claimed(ShardRow row, const Member& me, Time now);

// Releases a shard to the successor, whose copy must be complete. Without a successor, the shard
// waits for the owner's next process.
ShardRow released(ShardRow row, const std::optional<ReplicaId>& successor);

// The peer that should be the standby of a shard that this node owns; none if no peer is in reach.
ReplicaId standby_for(Shard shard, const LocalView& view);

// Whether a reachable peer ranks higher for the shard than this node.
bool should_hand_over(Shard shard, const LocalView& view);

// Whether any peer could take this node's shards.
bool has_successor(const LocalView& view);

}  // namespace serene
