#include "messages/time.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace serene {

std::string to_rfc3339(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss clock{time - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string describe(Duration duration) {
  constexpr std::array<std::pair<Duration, const char*>, 5> units{
      {{one_day, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}}};
  for (std::size_t index = 0; index + 1 < units.size(); ++index) {
    const auto [large, large_name] = units[index];
    if (duration < large) continue;
    const auto [small, small_name] = units[index + 1];
    const auto rest = duration % large / small;
    const auto whole = fmt::format("{}{}", duration / large, large_name);
    return rest == 0 ? whole : fmt::format("{} {}{}", whole, rest, small_name);
  }
  return duration == 0ms ? "0s" : fmt::format("{}ms", duration.count());
}

}  // namespace serene
