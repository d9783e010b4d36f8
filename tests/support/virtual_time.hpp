#pragma once

#include <functional>
#include <memory>

#include "util/time.hpp"

namespace caf {
class actor_system;  // NOLINT(readability-identifier-naming): CAF's name
}

namespace serene {

// An actor system on one thread, whose clock jumps to whatever is due next. The same calls always
// give the same run.
//
// Halt the actors and `settle` before destroying anything that they use.
class VirtualTime final : public Clock {
 public:
  // A Monday.
  static constexpr Time start = std::chrono::sys_days{std::chrono::year{2029} / 1 / 1};

  VirtualTime();
  VirtualTime(const VirtualTime&) = delete;
  VirtualTime& operator=(const VirtualTime&) = delete;
  ~VirtualTime() override;

  Time now() const override;
  caf::actor_system& system();

  // Calls `action` from a later run, between two actors' turns. Equal times keep their order.
  void at(Time time, std::function<void()> action);

  // Actors with mail take turns, unless this chooses who is next, given how many are waiting.
  void choose_turns(std::function<std::size_t(std::size_t waiting)> choose);
  // Does all that is due now.
  void settle() { run_for(0ms); }
  void run_for(Duration duration);

  // Stops as soon as `done` holds and no actor has mail. False if `limit` passed first.
  bool run_until(const std::function<bool()>& done, Duration limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serene
