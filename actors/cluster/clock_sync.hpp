#pragma once

#include <set>
#include <string>

#include "actors/runtime/actor.hpp"
#include "util/log_throttle.hpp"

namespace serene {

// Gives all nodes one time. Waits are stored as the times at which they end, so a successor whose
// clock was ahead would cut them short.
//
// Before it claims anything, a node adopts the time of those that are running. Nodes that start
// together take the slowest of their clocks, leaving out any that is behind what the stores have
// seen, unless all are. One that starts without the rest stays as far behind its machine as it was.
// After that, one that drifts ahead is slowed down.
class ClockSync {
 public:
  explicit ClockSync(Actor& peers) : self_{peers}, node_{peers.node()} {}

  void start();
  ClockReading reading() const { return {self_.now(), node_.clock.settled(), earliest_credible_}; }
  Future<Result<Nothing>> settling();

 private:
  Task<> keep_comparing();
  Task<> compare_with(std::string peer);
  void compare(const std::string& peer, const ClockReading& reading, Duration round_trip);
  Task<> settle_without_the_rest();
  void settle_as_the_first();
  Duration last_offset() const;
  void settle(Duration offset);

  Actor& self_;
  Context& node_;
  Time give_up_at_;          // by the machine's clock
  bool has_waited_ = false;  // for a second time
  Time earliest_credible_;
  std::set<std::string> heard_;
  std::vector<Promise<Result<Nothing>>> waiting_;
  LogThrottle log_;
};

// For any actor of a cluster's node: until the node has adopted the cluster's time.
Task<> clock_settled(Actor& self);

}  // namespace serene
