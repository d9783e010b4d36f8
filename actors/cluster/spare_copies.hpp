#pragma once

#include "actors/cluster/shard_table.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// Discards a copy that the shard table does not mention, once it has lain unchanged for an hour and
// both the owner and the standby say that they have all that it has. A copy that changes is still
// being filled, and its owner is about to list it as the standby.
class SpareCopies {
 public:
  explicit SpareCopies(Actor& cluster) : self_{cluster}, store_{cluster.node().store} {}

  void review(Shard shard, const ShardRow& row, const LocalView& view) {
    const auto version = store_.head(shard).version;
    auto& spare = spares_[shard];
    if (view.usable(row.owner) == nullptr || view.usable(row.standby) == nullptr ||
        version != spare.version) {
      spare = {version, self_.now()};
    } else if (self_.now() > spare.since + patience() && version != Position{}) {
      spare.since = self_.now();
      const CoversCopy copy{shard, version};
      if_covered(row.owner, copy, [this, copy, standby = row.standby] {
        if_covered(standby, copy,
                   [this, copy] { std::ignore = store_.discard(copy.shard, copy.version); });
      });
    }
  }

  // Nothing is known of the time in which etcd was out of reach.
  void start_again() { spares_ = {}; }

 private:
  struct Spare {
    Position version;
    Time since;
  };

  // By then no log reaches back to it.
  Duration patience() const { return 2 * self_.node().environment.replication.log_retention; }

  void if_covered(const ReplicaId& by, const CoversCopy& copy, const std::function<void()>& then) {
    self_.ask_node(by.node, copy, self_.node().environment.timing.reply,
                   [then](const Result<bool>& covers) {
                     if (covers.value_or(false)) then();
                   });
  }

  Actor& self_;
  Store& store_;
  PerShard<Spare> spares_;
};

}  // namespace serene
