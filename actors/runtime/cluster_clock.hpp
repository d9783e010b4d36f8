#pragma once

#include <atomic>

#include "util/time.hpp"

namespace serene {

// A node whose machine's clock is further than this from the cluster's time is not ready.
constexpr Duration largest_clock_offset = 15min;

// The machine's clock, moved so that it is the same on every node. Only ClockSync moves it.
class ClusterClock {
 public:
  explicit ClusterClock(const Clock& machine) : machine_{machine} {}

  Time now() const { return machine_.now() + offset(); }
  Duration offset() const { return offset_; }
  void move_to(Duration offset) { offset_ = offset; }

  // Whether it has adopted the cluster's time. That outlasts the actor which found it.
  bool settled() const { return settled_; }
  void settle() { settled_ = true; }

 private:
  const Clock& machine_;
  std::atomic<Duration> offset_{};
  std::atomic<bool> settled_ = false;
};

}  // namespace serene
