#pragma once

#include "base/time.hpp"

namespace serene {

// A node whose machine's clock is further than this from the cluster's time is not ready.
constexpr Duration largest_clock_offset = 15min;

}  // namespace serene
