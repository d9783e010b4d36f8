#pragma once

#include <caf/actor_control_block.hpp>
#include <set>

#include "actors/runtime/actor.hpp"
#include "tests/simulation/faults.hpp"

namespace serene::simulation {

// Ends an actor as it begins a wait at which none of its kind has been ended yet, and then checks
// that nobody is left waiting for it. It also sends the commands that the others do not.
class WaitFaults {
 public:
  WaitFaults(World& world, Cluster& cluster, Faults& faults, std::set<Wait>& ended_at);

 private:
  bool strikes(Actor& actor, const Wait& wait);
  void require_all_answered(caf::actor_id ended, const Wait& wait);
  void send_commands();

  World& world_;
  Cluster& cluster_;
  Faults& faults_;
  std::set<Wait>& ended_at_;
  std::map<caf::actor_id, caf::weak_actor_ptr> actors_;
  Time resting_until_;
  WaitWatcher watcher_{std::bind_front(&WaitFaults::strikes, this)};
};

}  // namespace serene::simulation
