#pragma once

#include <atomic>

#include "actors/runtime/environment.hpp"

namespace serene {

// The machine's time at the start, advanced by a clock that cannot be set and counts suspension.
class SystemClock : public Clock {
 public:
  SystemClock();

  Time now() const override;
  // Logs it when the machine's time has jumped.
  Time wall() const override;

  bool was_set() const;
  Boot boot() const;

 private:
  std::chrono::system_clock::time_point boot_;
  mutable std::atomic<Duration> known_offset_{};
};

}  // namespace serene
