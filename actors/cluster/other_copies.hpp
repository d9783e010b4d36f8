#pragma once

#include "actors/cluster/shard_table.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// Has the carrier read every other node's copy of each shard that this node serves, once for each
// claim and each run of that node, and ends the losses that those copies make good.
class OtherCopies {
 public:
  // `replan` is called when some have been read.
  OtherCopies(Actor& cluster, std::function<void()> replan)
      : self_{cluster}, replan_{std::move(replan)} {}

  // For a shard that is served.
  void review(Shard shard, ShardRow& row, const std::vector<FollowerState>& followers,
              const LocalView& view);

  // Starts to read those that `review` has found.
  void read();

  // Whether every copy in reach had been, at the last review.
  bool all_read(Shard shard) const { return shards_[shard].all_read; }

  // The version of a copy that can be neither read nor replaced under the shard's present epoch.
  std::optional<Position> ahead(Shard shard) const { return shards_[shard].ahead; }

 private:
  struct Copies {
    std::uint64_t epoch = 0;
    std::map<std::string, std::shared_ptr<const Member>> read;  // by node
    bool all_read = false;
    std::optional<Position> ahead;
  };

  struct Peer {
    Member member;
    std::map<Shard, std::uint64_t> unread;  // with their epochs here
    Time busy_until;
  };

  Task<> read_from(std::string name, Peer asked);

  Actor& self_;
  std::function<void()> replan_;
  PerShard<Copies> shards_;
  std::map<std::string, Peer> peers_;
};

}  // namespace serene
