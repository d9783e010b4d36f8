#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// Counts durations for Prometheus, from any thread.
class Histogram {
 public:
  using Bounds = std::array<Duration, 10>;

  struct Reading {
    std::vector<Duration> bounds;
    std::vector<std::uint64_t> counts;  // up to each bound from the one before, and beyond the last
    Duration sum{};
    SERENE_FIELDS(bounds, counts, sum)
  };

  explicit Histogram(const Bounds& bounds) : bounds_{bounds} {}

  void add(Duration value) {
    ++counts_.at(std::ranges::lower_bound(bounds_, value) - bounds_.begin());
    sum_ += value.count();
  }

  Reading read() const {
    return {
        {bounds_.begin(), bounds_.end()}, {counts_.begin(), counts_.end()}, Duration{sum_.load()}};
  }

 private:
  Bounds bounds_;
  std::array<std::atomic<std::uint64_t>, Bounds{}.size() + 1> counts_{};
  std::atomic<Duration::rep> sum_ = 0;
};

}  // namespace serene
