#include "util/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::array<std::pair<Duration, std::string_view>, 6> units{
    {{7 * one_day, "w"}, {one_day, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}}};

}  // namespace

std::string to_rfc3339(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss clock{time - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string to_http_date(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time_t{seconds}));
}

std::string describe(Duration duration) {
  // People count in days, not weeks.
  for (std::size_t index = 1; index + 1 < units.size(); ++index) {
    const auto [large, large_name] = units[index];
    if (duration < large) continue;
    const auto [small, small_name] = units[index + 1];
    const auto rest = duration % large / small;
    const auto whole = fmt::format("{}{}", duration / large, large_name);
    return rest == 0 ? whole : fmt::format("{} {}{}", whole, rest, small_name);
  }
  return duration == 0ms ? "0s" : fmt::format("{}ms", duration.count());
}

std::string spell_exactly(Duration duration) {
  if (duration == 0ms) return "0s";
  using Unit = std::pair<Duration, char>;
  for (const auto& [length, letter] : {Unit{one_day, 'd'}, {1h, 'h'}, {1min, 'm'}, {1s, 's'}}) {
    if (duration % length == 0ms) return fmt::format("{}{}", duration / length, letter);
  }
  return fmt::format("{}ms", duration.count());
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr double longest = 100.0 * 365 * one_day.count();
  const auto lowered = lower_case(text);
  std::string_view rest = trimmed(lowered);
  if (rest.empty()) return std::nullopt;
  double total = 0;
  while (!rest.empty()) {
    double amount = 0;
    const auto [end, error] =
        std::from_chars(rest.begin(), rest.end(), amount, std::chars_format::fixed);
    if (error != std::errc{} || !(amount >= 0)) return std::nullopt;
    rest = trimmed({end, rest.end()});
    const auto name = rest.substr(0, rest.find_first_of("0123456789 "));
    const auto* unit = std::ranges::find(units, name, &decltype(units)::value_type::second);
    if (unit == units.end()) return std::nullopt;
    total += amount * static_cast<double>(unit->first.count());
    rest = trimmed(rest.substr(name.size()));
  }
  if (total > longest) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>{total});
}

Time time_now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

}  // namespace serene
