#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/posting_history.hpp"
#include "util/time.hpp"

// How the time since a feed's last entry changes the odds of the next. Some feeds post in bursts,
// and others rest once the day's entry is out. That time is divided into bands, and each band
// counts the entries that came in it against those that the rate and the week had foreseen.
namespace serene {

class GapJudge {
 public:
  // Judges the forecast that `history` gives now, whatever it learns later.
  explicit GapJudge(const PostingHistory& history);

  // Records that `times` are all the entries since `from`, when the newest was that of `last`.
  // `rate_at` gives the entries a day that were expected at a time.
  void judge(PostingHistory& history, Time last, Time from, Time to, std::span<const Time> times,
             const std::function<double(Time)>& rate_at) const;

 private:
  double days_until(Time time) const;

  std::vector<double> before_;  // the sum of the forecast before each slot of the week, and in all
};

// Scales a forecast whose first slot starts at `start`.
void scale_by_gaps(std::span<double> forecast, const PostingHistory& history, Time start);

}  // namespace serene
