#pragma once

#include <array>

#include "actors/cluster/shard_table.hpp"
#include "storage/store.hpp"

namespace serene {

// Discards a copy that the shard table does not mention, once it has lain unchanged for an hour
// while the shard's owner and standby were both up. A copy that changes is still being filled, and
// its owner is about to list it as the standby.
class SpareCopies {
 public:
  explicit SpareCopies(Store& store) : store_{store} {}

  void review(Shard shard, const ShardRow& row, const LocalView& view, Time now) {
    const auto is_present = [&](const ReplicaId& replica) {
      return std::ranges::count(view.peers, replica, &Member::replica) > 0;
    };
    const auto version = store_.head(shard).version;
    auto& spare = spares_[shard];
    if (!is_present(row.owner) || !is_present(row.standby) || version != spare.version) {
      spare = {version, now};
    } else if (now > spare.since + 1h && version != Position{}) {
      std::ignore = store_.discard(shard, version);
    }
  }

  // Nothing is known of the time in which etcd was out of reach.
  void start_again() { spares_ = {}; }

 private:
  struct Spare {
    Position version;
    Time since;
  };

  Store& store_;
  std::array<Spare, shard_count> spares_;
};

}  // namespace serene
