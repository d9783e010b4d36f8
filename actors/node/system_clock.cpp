#include "actors/node/system_clock.hpp"

#include <spdlog/spdlog.h>

#include <ctime>

namespace serene {
namespace {

using std::chrono::system_clock;

constexpr Duration smallest_jump = 10s;

std::chrono::nanoseconds since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

SystemClock::SystemClock() : boot_{system_clock::now() - since_boot()} {}

Time SystemClock::now() const {
  return std::chrono::floor<Duration>(boot_ + since_boot());
}

Time SystemClock::wall() const {
  const auto wall = std::chrono::floor<Duration>(system_clock::now());
  const Duration offset = wall - now();
  if (std::chrono::abs(offset - known_offset_.exchange(offset)) < smallest_jump) return wall;
  if (std::chrono::abs(offset) < smallest_jump) {
    spdlog::info("wall_clock_restored");
  } else {
    spdlog::error(
        "wall_clock_jumped offset=\"{} {}\" effect=\"signatures follow it and schedules do not; "
        "if the new time is right, restart the node, or in a cluster all nodes together\"",
        describe(std::chrono::abs(offset)), offset > 0s ? "ahead" : "behind");
  }
  return wall;
}

}  // namespace serene
