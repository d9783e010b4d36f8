#pragma once

#include "actors/cluster/shard_table.hpp"

namespace serene {

// A standby may claim its shard, so it must have all that was shown. That also holds for one that
// has only been proposed: a write to etcd whose answer was lost may succeed until the table
// changes.
class AwaitedStandbys {
 public:
  // Call it before each plan.
  void note_revision(std::int64_t table_revision) {
    if (std::exchange(revision_, table_revision) != table_revision) proposed_.clear();
  }

  // `listed` is the row in etcd, `wanted` the one about to be proposed, and `next` the follower
  // that will be once it has caught up.
  std::vector<ReplicaId> of(Shard shard, const ShardRow& listed, const ShardRow& wanted,
                            const ReplicaId& next) {
    auto replicas = proposed_.contains(shard) ? proposed_.at(shard) : std::vector<ReplicaId>{};
    if (wanted.owner == listed.owner && wanted.standby != listed.standby &&
        !wanted.standby.node.empty() && std::ranges::count(replicas, wanted.standby) == 0) {
      replicas.push_back(wanted.standby);
      proposed_[shard] = replicas;
    }
    replicas.insert(replicas.end(), {listed.standby, next});
    std::erase(replicas, ReplicaId{});
    return replicas;
  }

  // Only a change of the table ends that.
  bool in_doubt() const { return !proposed_.empty(); }

 private:
  std::int64_t revision_ = 0;
  std::map<Shard, std::vector<ReplicaId>> proposed_;
};

}  // namespace serene
