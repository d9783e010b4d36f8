#include "actors/node/system_clock.hpp"

#include <spdlog/spdlog.h>

#include <ctime>

#include "actors/jobs/shard_clock.hpp"
#include "util/files.hpp"

namespace serene {
namespace {

using std::chrono::system_clock;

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
  if (!is_clock_jump(offset - known_offset_.exchange(offset))) return wall;
  if (!is_clock_jump(offset)) {
    spdlog::info("wall_clock_restored");
  } else {
    spdlog::error(
        "wall_clock_jumped offset=\"{} {}\" effect=\"waits keep their lengths; a single node "
        "takes the new time now, and a cluster when all its nodes are stopped together\"",
        describe(std::chrono::abs(offset)), offset > 0s ? "ahead" : "behind");
  }
  return wall;
}

bool SystemClock::was_set() const {
  return is_clock_jump(wall() - now());
}

Boot SystemClock::boot() const {
  const auto id = read_start("/proc/sys/kernel/random/boot_id", 64);
  return {id ? stable_hash(*id) : 0, std::chrono::floor<Duration>(boot_)};
}

}  // namespace serene
