#pragma once

#include <map>

#include "actors/runtime/actor.hpp"

namespace serene {

// Forwards a fetch to a host in another shard than its asker's: a redirect hop, or a member of a
// host group. The fetch may queue there for minutes and outlive its asker, whose successor asks
// again. The host therefore confirms it here before sending it.
class RemoteFetches {
 public:
  explicit RemoteFetches(Actor& registry);

  Task<> forward(Fetch fetch, Shard from, Shard to, Promise<Result<Fetched>> answer);

  // Whether the fetch is still wanted. If so, a handover of the asker's shard waits for it.
  bool confirm(std::uint64_t fetch_id);

  void drop_all();

 private:
  struct Delivery {
    Shard from = 0;
    std::shared_ptr<std::atomic<bool>> withdrawn;
    bool confirmed = false;
  };

  void drop(std::uint64_t fetch_id);

  Actor& self_;
  std::map<std::uint64_t, Delivery> open_;
  std::uint64_t last_fetch_id_;
};

}  // namespace serene
