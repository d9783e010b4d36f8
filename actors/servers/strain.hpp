#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "util/time.hpp"

namespace serene {

// How far the signs of overload from an address or a site outweigh its good answers (R18).
class Strain {
 public:
  // Each time that this many names have shown it, the level rises.
  static constexpr unsigned names_per_level = 3;

  unsigned level(Time now) const { return points(now) / names_per_level; }
  bool has_worn_off(Time now) const { return points(now) == 0; }

  // One name that keeps failing says nothing of the others.
  void note_overload(const std::string& host, Time now) {
    if (has_worn_off(now)) latest_hosts_.clear();
    if (std::ranges::count(latest_hosts_, host) > 0) return;
    if (latest_hosts_.size() == names_per_level) latest_hosts_.erase(latest_hosts_.begin());
    latest_hosts_.push_back(host);
    points_ = std::min(points(now) + 1, most_points);
    raised_at_ = now;
  }

  void note_good_answer() { points_ -= points_ > 0 ? 1 : 0; }

 private:
  static constexpr unsigned most_points = 4 * names_per_level;
  static constexpr Duration point_lasts = 1min;

  unsigned points(Time now) const {
    return points_ - static_cast<unsigned>(
                         std::clamp<Duration::rep>((now - raised_at_) / point_lasts, 0, points_));
  }

  unsigned points_ = 0;
  Time raised_at_;
  std::vector<std::string> latest_hosts_;
};

}  // namespace serene
