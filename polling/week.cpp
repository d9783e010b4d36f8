#include "polling/week.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace serene {
namespace {

constexpr std::size_t remembered_slots = 80;

// Each remembered entry weighs this much of the next newer one, since habits change.
constexpr double older_weight = 0.95;

// Each judgement replaces this share of the trust.
constexpr double trust_step = 0.1;

// The trust that each share starts with and always keeps, so that it can recover. Entries at any
// time have the most.
constexpr std::array kept_trust{1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 3.0};

constexpr double unit_of_kept_trust = 1.0 / 70;
constexpr double full_trust = 10'000;  // as it is stored

// A guess that the feed will post again a day or a week after an entry, give or take `reach` slots.
struct Pattern {
  bool weekly;
  std::size_t reach;

  std::size_t period() const { return weekly ? slots_per_week : slots_per_day; }
  std::size_t width() const { return 2 * reach + 1; }
  double height() const { return static_cast<double>(period()) / static_cast<double>(width()); }
};

// To the slot, within half an hour, and within three hours.
constexpr std::array<Pattern, 6> patterns{
    {{true, 0}, {true, 6}, {true, 36}, {false, 0}, {false, 6}, {false, 36}}};

// One share for each pattern, and a last one for entries that come at any time.
using Shares = std::array<double, 7>;

Shares normalised(Shares shares) {
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

Shares trust_of(const PostingHistory& history) {
  Shares trust{};
  for (std::size_t index = 0; index < trust.size(); ++index) {
    trust[index] = kept_trust[index] * unit_of_kept_trust * full_trust;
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

// A sum of ranges on a circle of slots. It holds the differences, so that a range takes two writes.
template <std::size_t Size>
struct Ranges {
  std::array<float, Size> steps{};

  void add(std::size_t slot, const Pattern& pattern, double amount) {
    const auto from = (slot + Size - pattern.reach) % Size;
    const auto to = (from + pattern.width()) % Size;
    steps[from] += static_cast<float>(amount);
    steps[to] -= static_cast<float>(amount);
    if (to < from) steps[0] += static_cast<float>(amount);
  }
};

}  // namespace

std::size_t slot_of(Time time) {
  const auto week = std::chrono::floor<std::chrono::weeks>(time);
  return static_cast<std::size_t>((time - week) / Slots{1});
}

void judge_patterns(PostingHistory& history, std::size_t slot) {
  if (history.slots.empty()) return;
  Shares credit{};
  credit.back() = 1;
  for_each_slot(history, [&](std::size_t earlier, double weight) {
    for (std::size_t index = 0; index < patterns.size(); ++index) {
      const Pattern& pattern = patterns[index];
      const auto offset = (slots_per_week + slot - earlier + pattern.reach) % pattern.period();
      if (offset < pattern.width()) credit[index] += weight * pattern.height();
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

WeekForecast forecast_week(const PostingHistory& history) {
  const Shares trust = trust_of(history);
  Ranges<slots_per_week> week;
  Ranges<slots_per_day> day;
  day.steps[0] = history.slots.empty() ? 1 : static_cast<float>(trust.back());
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const Pattern& pattern = patterns[index];
    const double height = trust[index] * pattern.height();
    for_each_slot(history, [&](std::size_t slot, double weight) {
      pattern.weekly ? week.add(slot, pattern, weight * height)
                     : day.add(slot, pattern, weight * height);
    });
  }
  std::partial_sum(week.steps.begin(), week.steps.end(), week.steps.begin());
  std::partial_sum(day.steps.begin(), day.steps.end(), day.steps.begin());
  for (std::size_t start = 0; start < slots_per_week; start += slots_per_day) {
    for (std::size_t slot = 0; slot < slots_per_day; ++slot)
      week.steps[start + slot] += day.steps[slot];
  }
  return week.steps;
}

}  // namespace serene
