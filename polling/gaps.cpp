#include "polling/gaps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "polling/week.hpp"

namespace serene {
namespace {

// The last band has no end.
constexpr std::array<Duration, 7> band_starts{0h, 1h, 3h, 9h, 27h, 81h, 243h};

// Each judgement leaves this much of the earlier counts, since habits change.
constexpr double older_weight = 0.99;

// A poll counts for at most this many times what was foreseen, and as many entries more. An
// archive that appears at once would otherwise mark its band for years.
constexpr double most_surprise = 3;

constexpr double one_entry = 1000;  // as it is stored

std::uint32_t added(std::uint32_t count, double entries) {
  return static_cast<std::uint32_t>(
      std::lround(std::clamp(count * older_weight + entries * one_entry, 0.0, 1e9)));
}

// One entry that came as foreseen is added to each band, so that a few real ones move it little.
double factor_of(const PostingHistory& history, std::size_t band) {
  if (band >= history.came.size() || band >= history.foreseen.size()) return 1;
  return (history.came[band] + one_entry) / (history.foreseen[band] + one_entry);
}

}  // namespace

GapJudge::GapJudge(const PostingHistory& history) : before_(slots_per_week + 1) {
  const auto week = forecast_slots(history, 0, slots_per_week);
  std::partial_sum(week.begin(), week.end(), before_.begin() + 1);
}

// Since 1970, with each slot as long as an entry is likely in it.
double GapJudge::days_until(Time time) const {
  const auto slot = slot_of(time);
  const auto start = start_of_slot(time);
  const auto weeks = std::chrono::round<std::chrono::weeks>(start - Slots{slot}).time_since_epoch();
  const double part = (time - start) / std::chrono::duration<double>{Slots{1}};
  return (static_cast<double>(weeks.count()) * before_.back() +
          std::lerp(before_[slot], before_[slot + 1], part)) /
         slots_per_day;
}

void GapJudge::judge(PostingHistory& history, Time last, Time from, Time to,
                     std::span<const Time> times,
                     const std::function<double(Time)>& rate_at) const {
  if (last <= Time{} || last > from || from > to) return;
  history.came.resize(band_starts.size());
  history.foreseen.resize(band_starts.size());
  for (std::size_t band = 0; band < band_starts.size(); ++band) {
    const Time start = std::max(from, last + band_starts[band]);
    const Time end = band + 1 < band_starts.size() ? last + band_starts[band + 1] : Time::max();
    const Time until = std::min(end, to);
    const double foreseen = start < until ? (days_until(until) - days_until(start)) *
                                                rate_at(start + (until - start) / 2)
                                          : 0;
    const auto came = static_cast<double>(
        std::ranges::count_if(times, [&](Time time) { return time >= start && time < end; }));
    history.came[band] = added(history.came[band], std::min(came, most_surprise * (foreseen + 1)));
    history.foreseen[band] = added(history.foreseen[band], foreseen);
  }
}

void scale_by_gaps(std::span<double> forecast, const PostingHistory& history, Time start) {
  if (history.last_posted <= Time{}) return;
  const Duration gap = start - history.last_posted + Duration{Slots{1}} / 2;
  auto end = forecast.size();
  for (auto band = band_starts.size(); band-- > 0;) {
    const auto ahead = std::chrono::ceil<Slots>(band_starts[band] - std::max(gap, 0ms)).count();
    const auto first = std::min(static_cast<std::size_t>(std::max<std::int64_t>(ahead, 0)), end);
    const double factor = factor_of(history, band);
    for (double& slot : forecast.subspan(first, end - first)) slot *= factor;
    end = first;
  }
}

}  // namespace serene
