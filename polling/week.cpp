#include "polling/week.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace serene {
namespace {

constexpr Duration slot_lead = 4min;

constexpr std::size_t remembered_slots = 80;

// Each remembered entry weighs this much of the next newer one, since habits change.
constexpr double older_weight = 0.95;

// Each judgement replaces this share of the trust.
constexpr double trust_step = 0.1;

constexpr double full_trust = 10'000;  // as it is stored

// The trust that each pattern starts with and always keeps, so that it can recover.
constexpr double kept_trust = full_trust / 70;

// A guess that the feed will post again a day or a week after an entry, within `width` slots.
struct Pattern {
  bool weekly;
  std::size_t width;

  std::size_t period() const { return weekly ? slots_per_week : slots_per_day; }
  double height() const { return static_cast<double>(period()) / static_cast<double>(width); }

  // A constant divisor is several times faster than period().
  std::size_t wrapped(std::size_t slot) const {
    return weekly ? slot % slots_per_week : slot % slots_per_day;
  }
};

// Trust is stored in this order, so the list grows only at its end.
constexpr std::array<Pattern, 9> patterns{{
    {true, 1},   // to the slot
    {true, 13},  // give or take half an hour
    {true, 73},  // three hours
    {false, 1},
    {false, 13},
    {false, 73},
    {false, slots_per_day},  // at any time
    {true, 31},              // give or take 75 minutes
    {false, 31},
}};

using Shares = std::array<double, patterns.size()>;

Shares normalised(Shares shares) {
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

Shares trust_of(const PostingHistory& history) {
  Shares trust{};
  for (std::size_t index = 0; index < trust.size(); ++index) {
    trust[index] = kept_trust;
    if (index < history.trust.size()) trust[index] += history.trust[index];
  }
  return normalised(trust);
}

// Calls `visit` with each remembered slot and its weight. The weights add up to 1.
void for_each_slot(const PostingHistory& history, auto visit) {
  const auto slots =
      std::span{history.slots}.last(std::min(history.slots.size(), remembered_slots));
  double weight = (1 - older_weight) / (1 - std::pow(older_weight, slots.size()));
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot, weight *= older_weight) {
    visit(*slot % slots_per_week, weight);
  }
}

// A sum of ranges on a circle of slots, of which only the first few may be wanted. It holds the
// differences, so that a range takes two writes.
struct Ranges {
  std::vector<double> steps;

  void add(std::size_t middle, const Pattern& pattern, double amount) {
    const auto from = pattern.wrapped(middle + slots_per_week - pattern.width / 2);
    const auto to = pattern.wrapped(from + pattern.width);
    if (from < steps.size()) steps[from] += amount;
    if (to < steps.size()) steps[to] -= amount;
    if (to <= from) steps[0] += amount;
  }

  void sum() { std::partial_sum(steps.begin(), steps.end(), steps.begin()); }
};

}  // namespace

std::size_t slot_of(Time time) {
  const auto week = std::chrono::floor<std::chrono::weeks>(time + slot_lead);
  return static_cast<std::size_t>((time + slot_lead - week) / Slots{1});
}

Time start_of_slot(Time time) {
  return std::chrono::floor<Slots>(time + slot_lead) - slot_lead;
}

void judge_patterns(PostingHistory& history, std::size_t slot) {
  if (history.slots.empty()) return;
  Shares credit{};
  for_each_slot(history, [&](std::size_t earlier, double weight) {
    for (std::size_t index = 0; index < patterns.size(); ++index) {
      const Pattern& pattern = patterns[index];
      const auto offset = pattern.wrapped(slots_per_week + slot - earlier + pattern.width / 2);
      if (offset < pattern.width) credit[index] += weight * pattern.height();
    }
  });
  std::ranges::transform(credit, trust_of(history), credit.begin(), std::multiplies{});
  credit = normalised(credit);
  history.trust.resize(credit.size());
  for (std::size_t index = 0; index < credit.size(); ++index) {
    auto& trust = history.trust[index];
    trust = static_cast<std::uint16_t>(std::lerp(trust, credit[index] * full_trust, trust_step));
  }
}

void remember_slot(PostingHistory& history, std::size_t slot) {
  auto& slots = history.slots;
  slots.push_back(static_cast<std::uint16_t>(slot));
  if (slots.size() > remembered_slots) slots.erase(slots.begin(), slots.end() - remembered_slots);
}

std::vector<double> forecast_slots(const PostingHistory& history, std::size_t first,
                                   std::size_t count) {
  if (history.slots.empty() || count == 0) return std::vector(count, 1.0);
  Shares heights = trust_of(history);
  for (std::size_t index = 0; index < patterns.size(); ++index)
    heights[index] *= patterns[index].height();
  Ranges week{std::vector<double>(std::min(count, slots_per_week))};
  Ranges day{std::vector<double>(std::min(count, slots_per_day))};
  for_each_slot(history, [&](std::size_t slot, double weight) {
    const auto ahead = slot + slots_per_week - first;
#pragma GCC unroll 16  // makes each pattern a constant
    for (std::size_t index = 0; index < patterns.size(); ++index) {
      const Pattern& pattern = patterns[index];
      (pattern.weekly ? week : day).add(ahead, pattern, weight * heights[index]);
    }
  });
  week.sum();
  day.sum();
  auto forecast = std::move(week.steps);
  forecast.resize(count);
  for (auto slot = slots_per_week; slot < count; ++slot)
    forecast[slot] = forecast[slot - slots_per_week];
  for (std::size_t start = 0; start < count; start += slots_per_day) {
    for (std::size_t slot = 0; slot < std::min(slots_per_day, count - start); ++slot)
      forecast[start + slot] += day.steps[slot];
  }
  return forecast;
}

}  // namespace serene
