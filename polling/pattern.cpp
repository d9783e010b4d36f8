#include "polling/pattern.hpp"

#include "polling/forecast.hpp"
#include "polling/week.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace serene {
namespace {

constexpr std::size_t entries_judged = 20;
constexpr std::size_t fewest_for_a_habit = 3;
constexpr std::size_t half_an_hour = 30min / Slots{1};
constexpr Duration dormant_after = 90 * one_day;

// The slot that most of the latest entries are `alike` with, if there is one. Of several it takes
// the one that was hit most often.
std::optional<std::size_t> usual_slot(const PostingHistory& history, auto alike) {
  const auto slots = std::span{history.slots}.last(std::min(history.slots.size(), entries_judged));
  std::optional<std::size_t> usual;
  std::ptrdiff_t most_hits = 0;
  for (const std::size_t slot : slots) {
    const auto near = static_cast<std::size_t>(
        std::ranges::count_if(slots, [&](std::size_t other) { return alike(slot, other); }));
    const auto hits = std::ranges::count_if(
        slots, [&](std::size_t other) { return other % slots_per_day == slot % slots_per_day; });
    if (near < fewest_for_a_habit || 3 * near < 2 * slots.size() || hits < most_hits) continue;
    usual = slot % slots_per_week;
    most_hits = hits;
  }
  return usual;
}

auto close_within(std::size_t period) {
  return [period](std::size_t one, std::size_t other) {
    return (one % period + period - other % period + half_an_hour) % period <= 2 * half_an_hour;
  };
}

bool on_same_day(std::size_t one, std::size_t other) {
  return one / slots_per_day == other / slots_per_day;
}

std::string day_of(std::size_t slot) {
  constexpr std::array days{"Thursdays", "Fridays",  "Saturdays", "Sundays",
                            "Mondays",   "Tuesdays", "Wednesdays"};
  return fmt::format("on {}", days.at(slot / slots_per_day));
}

std::string time_of(std::size_t slot) {
  const auto minutes = Slots{slot % slots_per_day} / 1min;
  return fmt::format("at {:02}:{:02} UTC", minutes / 60, minutes % 60);
}

std::string describe_rate(double a_day) {
  using Period = std::pair<double, const char*>;
  for (const auto& [days, name] : {Period{1, "day"}, {7, "week"}, {30, "month"}}) {
    if (a_day * days >= 1.5)
      return fmt::format("it posts about {:.0f} times a {}", a_day * days, name);
    if (a_day * days >= 0.8) return fmt::format("it posts about once a {}", name);
  }
  return "it seldom posts";
}

}  // namespace

std::string describe_pattern(const PostingHistory& history, Time now) {
  if (history.last_posted == Time{}) return "no entry has shown when it posts";
  if (history.last_posted + dormant_after < now) {
    return "it has not posted since " + to_rfc3339(history.last_posted).substr(0, 10);
  }
  if (const auto slot = usual_slot(history, close_within(slots_per_week))) {
    return fmt::format("it usually posts {} {}", day_of(*slot), time_of(*slot));
  }
  if (const auto slot = usual_slot(history, close_within(slots_per_day))) {
    return "it usually posts " + time_of(*slot);
  }
  const double rate = entries_per_day(history, now);
  // A busy feed's latest entries may all be of one day.
  if (const auto slot = usual_slot(history, on_same_day); slot && rate < 1) {
    return "it usually posts " + day_of(*slot);
  }
  return describe_rate(rate);
}

}  // namespace serene
