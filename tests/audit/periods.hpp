#pragma once

#include <algorithm>
#include <vector>

#include "tests/audit/log.hpp"

namespace audit {

struct Period {
  Seconds from = 0;
  Seconds to = 0;

  bool meets(const Period& other) const { return from <= other.to && other.from <= to; }
};

// In any order, and they may overlap.
using Periods = std::vector<Period>;

inline void append(Periods& periods, const Periods& more) {
  periods.insert(periods.end(), more.begin(), more.end());
}

inline bool meets_any(const Period& period, const Periods& others) {
  return std::ranges::any_of(others, [&](const Period& other) { return period.meets(other); });
}

// How much of `whole` lies in none of the `parts`.
inline Seconds time_outside(Period whole, Periods parts) {
  std::erase_if(parts,
                [&](const Period& part) { return part.to < part.from || !part.meets(whole); });
  std::ranges::sort(parts, {}, &Period::from);
  Seconds outside = 0;
  for (const auto& part : parts) {
    outside += std::max(0.0, part.from - whole.from);
    whole.from = std::max(whole.from, part.to);
  }
  return outside + std::max(0.0, whole.to - whole.from);
}

}  // namespace audit
