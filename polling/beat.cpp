#include "polling/beat.hpp"

#include "util/text.hpp"

namespace serene {

Beat::Beat(std::string_view host) : hash_{stable_hash(host)} {}

// Hosts differ in their periods too, so that feeds which were added together drift apart.
Duration Beat::period_within(Duration window) const {
  Duration period{64 + hash_ % 64};
  if (period > window) return 1ms;
  while (2 * period <= window) period *= 2;
  return period;
}

Time Beat::previous(Time time, Duration window) const {
  const auto period = period_within(window);
  const Duration offset{(hash_ >> 6U) & 0xFFFF'FFFF};
  return time - ((time.time_since_epoch() + offset) % period + period) % period;
}

Time Beat::next(Time time, Duration window) const {
  return previous(time + period_within(window) - 1ms, window);
}

}  // namespace serene
