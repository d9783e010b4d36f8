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
      self_.in_background(discard_if_covered({shard, version}, {row.owner.node, row.standby.node}));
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

  Task<> discard_if_covered(CoversCopy copy, std::vector<std::string> holders) {
    for (const auto& name : holders) {
      if (co_await self_.ask_node(name, copy, self_.node().environment.timing.reply) != true)
        co_return;
    }
    std::ignore = store_.discard(copy.shard, copy.version);
  }

  Actor& self_;
  Store& store_;
  PerShard<Spare> spares_;
};

}  // namespace serene
