#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "model/shard.hpp"
#include "util/time.hpp"

namespace serene {

// Who owns each shard, and whether this node may fetch for it. The cluster and lease actors
// write it, and any thread reads it, so that the check can be made at the very moment of sending.
class Ownership {
 public:
  enum class Phase : std::uint8_t {
    absent,
    serving,
    winding_down,  // requests may finish, but none starts
  };

  // "" while nobody is known to own it.
  std::string owner(Shard shard) const {
    const std::scoped_lock lock{mutex_};
    return owners_[shard];
  }

  void set_owner(Shard shard, const std::string& node) {
    const std::scoped_lock lock{mutex_};
    owners_[shard] = node;
  }

  Phase phase(Shard shard) const { return shards_[shard].phase; }
  void set_phase(Shard shard, Phase phase) { shards_[shard].phase = phase; }

  std::vector<Shard> serving() const {
    auto shards = all_shards();
    std::erase_if(shards, [&](Shard shard) { return phase(shard) != Phase::serving; });
    return shards;
  }

  // Whether it goes on without its newest copies.
  bool given_up(Shard shard) const { return shards_[shard].given_up; }
  void set_given_up(Shard shard, bool given_up) { shards_[shard].given_up = given_up; }

  // Every host of the shard counts as contacted at this time (R2).
  Time serving_since(Shard shard) const { return shards_[shard].since; }

  void serve(Shard shard, std::uint64_t epoch, Time now) {
    shards_[shard].served_epoch = epoch;
    shards_[shard].since = now;
    set_phase(shard, Phase::serving);
  }

  // The epoch in which etcd says that the shard is this process's, or zero. Set it before the lease
  // is extended, and it holds however far behind the cluster actor is.
  void grant(Shard shard, std::uint64_t epoch) { shards_[shard].granted_epoch = epoch; }
  void confirm_until(Time deadline) { confirmed_until_ = deadline; }
  bool confirmed(Time now) const { return now < confirmed_until_.load(); }

  bool may_start(Shard shard, Time now) const {
    return phase(shard) == Phase::serving && may_continue(shard, now);
  }

  bool may_continue(Shard shard, Time now) const {
    return phase(shard) != Phase::absent && confirmed(now) &&
           shards_[shard].granted_epoch == shards_[shard].served_epoch;
  }

  std::atomic<int>& in_flight(Shard shard) { return shards_[shard].in_flight; }

  // Responses that are being parsed and written.
  std::atomic<int>& unstored(Shard shard) { return shards_[shard].unstored; }
  // Whether stopping the shard now would make a publisher answer again.
  bool busy(Shard shard) { return in_flight(shard) > 0 || unstored(shard) > 0; }

 private:
  struct State {
    std::atomic<Phase> phase = Phase::absent;
    std::atomic<Time> since{};
    std::atomic<std::uint64_t> served_epoch = 0;
    std::atomic<std::uint64_t> granted_epoch = 0;
    std::atomic<bool> given_up = false;
    std::atomic<int> in_flight = 0;
    std::atomic<int> unstored = 0;
  };

  mutable std::mutex mutex_;
  PerShard<std::string> owners_;
  PerShard<State> shards_;
  std::atomic<Time> confirmed_until_{};
};

}  // namespace serene
