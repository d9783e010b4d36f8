#include "actors/feed/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "actors/feed/plan.hpp"
#include "actors/feed/week.hpp"

namespace serene {
namespace {

using Days = std::chrono::duration<double, std::chrono::days::period>;

constexpr double memory_days = 30;
constexpr double exponent = 0.35;
constexpr double scale = 1.0;
constexpr double safe_share = 0.15;
constexpr double slots_a_day = 6;
constexpr double apart_h = 4;
constexpr double late_share = 0;
constexpr double horizon_n = 4;
constexpr double relax = 0.5;
constexpr double quiet_n = 2;
constexpr double top_jitter = 30;
constexpr double prior_n = 0;
constexpr Duration first_wait = 1h;

// Never negative, and in floating point, so that damaged times cannot overflow.
Days between(Time from, Time to) {
  return std::max(Days{to.time_since_epoch()} - Days{from.time_since_epoch()}, Days{0});
}

double faded(Time from, Time to) {
  return std::exp(-between(from, to).count() / memory_days);
}

Duration rounded(Days wait) { return std::chrono::round<Duration>(std::min(wait, Days{100'000})); }

double count_at(const PostingHistory& history, Time now) {
  return std::isfinite(history.count) && history.count > 0 ? history.count * faded(history.learned_at, now) : 0;
}

void note_times(PostingHistory& history, const std::vector<Time>& times, Time now) {
  const double kept = slots_a_day / entries_per_day(history, now);
  Time previous = history.last_posted;
  for (const Time time : times) {
    const auto gap = between(previous, time);
    previous = time;
    if (gap < Slots{1} && !history.slots.empty() && history.slots.back() == slot_of(time)) continue;
    if (static_cast<double>((static_cast<std::uint64_t>(time.time_since_epoch().count()) * 0x9E3779B97F4A7C15) >> 54) > 1024 * kept) continue;
    if (gap > 1h * apart_h * std::min(kept, 1.0) * std::min(kept, 1.0)) judge_patterns(history, slot_of(time));
    remember_slot(history, slot_of(time));
  }
}

PostingHistory learn_first(const Findings& findings, Time now) {
  PostingHistory history{.learned_at = now, .counted_from = now, .safe_wait = first_wait};
  std::vector<Time> times;
  for (const auto& date : findings.dates) {
    if (date && *date > Time{} && *date <= now) times.push_back(*date);
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.empty()) return history;
  history.counted_from = times[times.size() / 10];
  for (const Time time : times) history.count += time >= history.counted_from ? faded(time, now) : 0;
  note_times(history, times, now);
  history.last_posted = times.back();
  history.safe_wait = rounded(std::max(between(history.counted_from, now), Days{1h}) * safe_share);
  return history;
}

}  // namespace

PostingHistory learn(PostingHistory history, const Findings& findings, Time now) {
  if (history.empty() || !findings.previous_poll) return learn_first(findings, now);
  const Time previous = std::min(*findings.previous_poll, now);
  std::vector<Time> times;
  for (const auto& date : findings.dates) {
    if (date && *date <= now && *date > previous - one_day) times.push_back(*date >= previous ? *date : previous + rounded(std::min(between(previous, now), Days{2h}) * late_share));
  }
  std::ranges::sort(times);
  const auto added = findings.dates.size();
  history.count = count_at(history, now) + static_cast<double>(added);
  history.learned_at = now;
  note_times(history, times, now);
  history.last_posted = times.empty() ? now : times.back();
  history.safe_wait = added < 2 ? rounded(Days{365}) : added >= findings.listed ? 0ms : rounded(between(previous, now) * safe_share * findings.listed / (added - 1));
  return history;
}

double entries_per_day(const PostingHistory& history, Time now) {
  const double days = memory_days * (1 - faded(history.counted_from, now));
  return count_at(history, now) / std::max(days, 1.0 / 24);
}

Duration next_wait(const PostingHistory& history, const Intervals& intervals, double jitter,
                   Time now) {
  const Days shortest = intervals.shortest;
  const Days safe = history.empty() ? Days{first_wait} : std::max(Days{history.safe_wait}, between(history.learned_at, now) * relax);
  const Days longest = std::max(shortest, std::min(Days{intervals.longest}, safe));
  const Days even = scale * Days{intervals.usual} / std::pow(entries_per_day(history, now) + prior_n + 1e-9, exponent);
  Days wait = std::clamp(even, shortest, longest);
  Days spread = wait * jitter;
  if (!history.slots.empty() && even < quiet_n * 2 * longest && wait > 15min && wait < Days{2} && longest - shortest > Slots{2}) {
    const auto week = forecast_week(history);
    const Time start = std::chrono::floor<Slots>(now);
    const auto most = static_cast<std::size_t>(rounded(std::min(longest, Days{2})) / Slots{1});
    const auto least = std::clamp<std::size_t>(rounded(shortest) / Slots{1}, 1, most);
    std::vector<double> posted(std::max<std::size_t>(most + 1, horizon_n * std::min<double>(most, 2 * even / Slots{1})));
    auto slot = slot_of(now);
    for (std::size_t step = 1; step < posted.size(); ++step) {
      posted[step] = posted[step - 1] + week[slot];
      if (++slot == slots_per_week) slot = 0;
    }
    const double steps = even / Slots{1};
    wait = start + Slots{first_planned_poll(posted, steps * steps / 2, least, most)} - now;
    spread = 30min * jitter;
    if (wait + spread > Days{intervals.longest}) wait = Days{intervals.longest} - 1min * top_jitter * jitter, spread = {};
  }
  wait = wait + spread > Days{intervals.longest} ? wait - spread : wait + spread;
  return std::max(intervals.shortest, std::min(rounded(wait), intervals.longest));
}

std::string describe_habit(const PostingHistory& history, Time now) {
  if (history.last_posted == Time{}) return "its entries have no dates yet";
  return fmt::format("it posts about {:.1f} times a day", entries_per_day(history, now));
}

}  // namespace serene
