#include "polling/forecast.hpp"

#include "model/promises.hpp"
#include "polling/gaps.hpp"
#include "polling/plan.hpp"
#include "polling/week.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace serene {
namespace {

using Days = std::chrono::duration<double, std::chrono::days::period>;

// An entry's part in the rate fades by a factor of e in this time.
constexpr double memory_days = 30;
// Below this many entries a day, a feed is taken to be dying, and loses its own claim to polls.
constexpr double dying_rate = 0.02;
// No wait lets more than this share of a document's entries be replaced, at the latest pace.
constexpr double safe_share = 0.15;
// That bound gives way as the feed stays quiet: a wait may always be this share of the silence.
constexpr double share_of_silence = 0.5;
// A busier feed's entries are sampled, so that its remembered slots still span two weeks.
constexpr double slots_a_day = 6;
// An entry that follows another sooner is part of a burst, and no test of a pattern.
constexpr Duration burst_gap = 4h;
// How far a plan looks ahead, in waits.
constexpr double waits_planned = 4;
// Planning gains nothing for a wait outside these, or for a feed that is this much quieter than
// the longest interval suits.
constexpr Days shortest_planned = 15min;
constexpr Days longest_planned{2};
constexpr double too_quiet = 4;
// How far a poll may move to meet its host's beat: a planned one, and any other.
constexpr Duration planned_spread = 3min;
constexpr double share_of_spread = 0.1;
// A wider beat would make a long queue of a platform's quiet feeds.
constexpr Duration widest_spread = 15min;
// A poll that cannot share its connection is dearer, so a host's feeds prefer the same few slots.
constexpr std::size_t slots_between_meetings = 6;
constexpr double price_between_meetings = 1.1;

// Never negative, and in floating point, so that damaged times cannot overflow.
Days between(Time from, Time to) {
  return std::max(Days{to.time_since_epoch()} - Days{from.time_since_epoch()}, Days{0});
}

double faded(Time from, Time to) {
  return std::exp(-between(from, to).count() / memory_days);
}

Duration rounded(Days wait) {
  return std::chrono::round<Duration>(std::min(wait, Days{100'000}));
}

double count_at(const PostingHistory& history, Time now) {
  const bool sound = history.count > 0 && history.count < 1e12;
  return sound ? history.count * faded(history.learned_at, now) : 0;
}

// The wait shrinks with the root of this. The rate alone would serve the average entry best, and a
// constant the average feed, so a living feed counts as one more entry a day.
double claim_of(double rate) {
  return rate + rate / (rate + dying_rate);
}

// Between 0 and 1, by Fibonacci hashing.
double lot_of(Time time) {
  const auto mixed =
      static_cast<std::uint64_t>(time.time_since_epoch().count()) * 0x9E3779B97F4A7C15;
  return static_cast<double>(mixed >> 54) / 1024;
}

void note_times(PostingHistory& history, const std::vector<Time>& times, Time now) {
  const double sampled = std::min(slots_a_day / entries_per_day(history, now), 1.0);
  Time previous = history.last_posted;
  for (const Time time : times) {
    const auto gap = between(std::exchange(previous, time), time);
    const auto slot = slot_of(time);
    const bool repeats = gap < Slots{1} && !history.slots.empty() && history.slots.back() == slot;
    if (repeats || lot_of(time) > sampled) continue;
    if (gap > burst_gap * sampled * sampled) judge_patterns(history, slot);
    remember_slot(history, slot);
  }
}

// As if each of a first document's entries had been found as it came.
void judge_first_gaps(PostingHistory& history, std::span<const Time> times, Time now) {
  if (times.size() < 2) return;
  const double rate = static_cast<double>(times.size()) / between(times.front(), now).count();
  const GapJudge gaps{history};
  for (std::size_t index = 1; index < times.size(); ++index) {
    const Time last = times[index - 1];
    gaps.judge(history, last, last, times[index], times.subspan(index, 1),
               [&](Time) { return rate; });
  }
}

PostingHistory learn_first(const Findings& findings, Time now) {
  PostingHistory history{
      .learned_at = now, .counted_from = now, .safe_wait = promised::first_interval};
  std::vector<Time> times;
  for (const auto& date : findings.dates) {
    if (date && *date > Time{} && *date <= now) times.push_back(*date);
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.empty()) return history;
  // The oldest tenth is left out of the rate, since an old entry may be pinned to the feed.
  history.counted_from = times[times.size() / 10];
  for (const Time time : times)
    history.count += time >= history.counted_from ? faded(time, now) : 0;
  note_times(history, times, now);
  judge_first_gaps(history, std::span{times}.subspan(times.size() / 10), now);
  history.last_posted = times.back();
  history.safe_wait = rounded(std::max(between(history.counted_from, now), Days{1h}) * safe_share);
  return history;
}

Duration safe_wait_after(const Findings& findings, Days since_previous) {
  const auto added = findings.dates.size();
  if (added < 2) return 365 * one_day;
  // Nothing of the last document is left, so entries may have come and gone unseen.
  if (added >= findings.listed) return 0ms;
  return rounded(since_previous * safe_share * findings.listed / (added - 1));
}

struct Planned {
  Days wait;
  double likelihood = 1;  // of an entry during the wait, against the feed's mean
};

// `even` is the wait that would be best if the forecast were flat, and so gives a poll's price.
Planned plan_by_week(const PostingHistory& history, Days even, Days shortest, Days longest,
                     const Beat& beat, Time now) {
  const auto most =
      static_cast<std::size_t>(rounded(std::min(longest, longest_planned)) / Slots{1});
  const auto least = std::clamp<std::size_t>(rounded(shortest) / Slots{1}, 1, most);
  const double steps = even / Slots{1};
  const auto horizon = waits_planned * std::min(static_cast<double>(most), 2 * steps);

  const Time start = start_of_slot(now);
  auto forecast = forecast_slots(history, slot_of(now),
                                 std::max(most + 1, static_cast<std::size_t>(horizon)) - 1);
  scale_by_gaps(forecast, history, start);
  std::vector<double> posted(forecast.size() + 1);
  std::partial_sum(forecast.begin(), forecast.end(), posted.begin() + 1);
  const double price = steps * steps / 2;
  std::vector prices(posted.size(), price * price_between_meetings);
  constexpr auto period = slots_between_meetings;
  const auto to_meeting = (beat.meeting_slot(period) + period - slot_of(now) % period) % period;
  for (auto step = to_meeting; step < prices.size(); step += period) prices[step] = price;
  const auto step = first_planned_poll(posted, prices, least, most);
  return {start + Slots{step} - now, posted[step] / static_cast<double>(step)};
}

}  // namespace

PostingHistory learn(PostingHistory history, const Findings& findings, Time now) {
  if (history.empty() || !findings.previous_poll) return learn_first(findings, now);
  const Time previous = std::min(*findings.previous_poll, now);
  std::vector<Time> times;
  for (const auto& date : findings.dates) {
    // An entry that is dated before the previous poll can only have appeared after it.
    if (date && *date <= now && *date > previous - one_day)
      times.push_back(std::max(*date, previous));
  }
  std::ranges::sort(times);
  // An entry without a usable date came too, at some time since the previous poll.
  auto arrivals = times;
  arrivals.resize(findings.dates.size(), previous + (now - previous) / 2);
  GapJudge{history}.judge(history, history.last_posted, history.learned_at, now, arrivals,
                          [&](Time time) { return entries_per_day(history, time); });
  history.count = count_at(history, now) + static_cast<double>(findings.dates.size());
  const auto since_last_entry = now - std::exchange(history.learned_at, now);
  note_times(history, times, now);
  history.last_posted = times.empty() ? now : times.back();
  // A feed that lists one entry cannot show how many were missed.
  history.safe_wait = findings.listed == 1 ? std::max(since_last_entry / 2, 0ms)
                                           : safe_wait_after(findings, between(previous, now));
  return history;
}

double entries_per_day(const PostingHistory& history, Time now) {
  const double days = memory_days * (1 - faded(history.counted_from, now));
  return count_at(history, now) / std::max(days, 1.0 / 24);
}

Wait next_wait(const PostingHistory& history, const Intervals& intervals, const Beat& beat,
               Time now) {
  const Days safe = history.empty() ? Days{promised::first_interval}
                                    : std::max(Days{history.safe_wait},
                                               between(history.learned_at, now) * share_of_silence);
  const Days shortest = intervals.shortest;
  const Days longest = std::max(shortest, std::min(Days{intervals.longest}, safe));
  const double rate = entries_per_day(history, now);
  const Days even = Days{intervals.usual} * std::sqrt(claim_of(1) / claim_of(rate + 1e-12));

  Planned next{std::clamp(even, shortest, longest)};
  Duration spread = std::min(rounded(next.wait * share_of_spread), widest_spread);
  if (!history.slots.empty() && even < too_quiet * longest && next.wait > shortest_planned &&
      next.wait < longest_planned && longest - shortest > Slots{2}) {
    next = plan_by_week(history, even, shortest, longest, beat, now);
    spread = planned_spread;
  }
  const auto in_range = [&](Days wait) {
    return std::max(intervals.shortest, std::min(rounded(wait), intervals.longest));
  };
  const Duration planned = in_range(next.wait);
  auto due = beat.next(now + planned, spread);
  // At the top of the range jitter subtracts, or quiet feeds would march in step.
  if (due > now + intervals.longest) due = beat.previous(now + planned, spread);
  return {planned, in_range(due - now), rate * next.likelihood};
}

}  // namespace serene
