#pragma once

#include <set>

#include "model/settings.hpp"

namespace serene {

// One node's part of the cluster's limits for an address.
struct Share {
  std::uint32_t connections = 1;
  std::uint32_t rate = 1;
};

Share share_of(const Settings& settings, const std::string& node);

// When one address may be sent its next request (R18).
class Allowance {
 public:
  // The end of time if a request must end first. Each level of `slowing` quarters the rate.
  Time next_start(Share share, unsigned slowing) const;

  void note_start(Share share, unsigned slowing, Time now);
  void note_end(Time sent_at, Time now);

  // Whether it is as if the address had never been asked.
  bool is_unused(Time now) const;

 private:
  std::uint32_t open_ = 0;
  std::multiset<Time> counted_until_;  // of the requests that have ended
  Time paced_until_;
};

}  // namespace serene
