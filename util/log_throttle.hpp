#pragma once

#include <chrono>

namespace serene {

// Lets a log line through once a minute, for faults that come in floods. For one thread.
class LogThrottle {
 public:
  bool allows() {
    const auto now = std::chrono::steady_clock::now();
    if (now < silent_until_) return false;
    silent_until_ = now + std::chrono::minutes{1};
    return true;
  }

 private:
  std::chrono::steady_clock::time_point silent_until_;
};

}  // namespace serene
