#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "actors/cluster/membership.hpp"

// Who owns each shard, and who should: the rules of the cluster as plain values.
namespace serene {

struct ShardRow {
  ReplicaId owner;
  std::uint64_t incarnation = 0;  // of the owner's process; zero while it is released
  std::uint64_t epoch = 0;
  ReplicaId standby;     // the one other good copy, if there is one
  bool quiet = false;    // no earlier owner can still be fetching, so this one need not wait
  bool in_etcd = false;  // etcd has the shard's subscriptions and pauses
  SERENE_FIELDS(owner, incarnation, epoch, standby, quiet, in_etcd)

  bool operator==(const ShardRow&) const = default;
  bool released() const { return incarnation == 0; }
};

// One key in etcd, changed only by compare-and-swap.
struct ShardTable {
  static constexpr std::uint32_t current_format = 1;

  std::uint32_t format = current_format;
  std::uint64_t cluster_id = 0;
  std::vector<ShardRow> rows;
  SERENE_FIELDS(format, cluster_id, rows)
};

// The cluster as one node sees it.
struct LocalView {
  Member me;
  std::vector<Member> peers;  // the others that etcd lists
  std::set<std::string> reachable;
  std::set<std::string> given_up;  // absent for too long to wait for
  // False just after this node has reached etcd, when the others may be a moment behind.
  bool absence_counts = false;
};

// A first table, which gives each shard to the member with its newest copy.
ShardTable bootstrap_table(const std::vector<Member>& members);

bool should_claim(const ShardRow& row, Shard shard, const LocalView& view);
ShardRow claimed(ShardRow row, const Member& me);

// To the successor, whose copy must be complete, or else to the owner's own next process.
ShardRow released(ShardRow row, const std::optional<ReplicaId>& successor);

// Who should hold the copy of a shard that this node owns; nobody if no peer is in reach.
ReplicaId standby_for(Shard shard, const LocalView& view);

// Whether that standby has a better right to the shard than this node.
bool should_hand_over(Shard shard, const LocalView& view);

// Whether any peer could take this node's shards.
bool has_successor(const LocalView& view);

}  // namespace serene
