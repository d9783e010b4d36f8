#pragma once

#include <cstdint>
#include <string_view>

#include "util/time.hpp"

namespace serene {

// The moments at which a host's polls fall due. They differ from host to host, which spreads the
// polls as jitter would. But feeds of one host that are due at nearly the same time meet on one of
// them, and are then polled over one connection.
class Beat {
 public:
  explicit Beat(std::string_view host);

  // The next moment that is less than `window` away, and the previous one. The moments of a wider
  // window are among those of a narrower one.
  Time next(Time time, Duration window) const;
  Time previous(Time time, Duration window) const;

  // Which of every `period` slots the host's feeds prefer for a poll.
  std::size_t meeting_slot(std::size_t period) const { return (hash_ >> 48U) % period; }

 private:
  Duration period_within(Duration window) const;

  std::uint64_t hash_;
};

}  // namespace serene
