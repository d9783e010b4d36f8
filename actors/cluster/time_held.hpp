#pragma once

#include <optional>

#include "util/time.hpp"

namespace serene {

// Notes since when something has held without a break, and gives for how long.
inline Duration time_held(std::optional<Time>& since, bool holds, Time now) {
  since = holds ? std::optional{since.value_or(now)} : std::nullopt;
  return now - since.value_or(now);
}

}  // namespace serene
