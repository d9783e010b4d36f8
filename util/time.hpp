#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

constexpr Duration one_day = 24h;

// Later than anything scheduled, yet safe to add to and to print.
constexpr Time end_of_time = std::chrono::sys_days{std::chrono::year{9999} / 1 / 1};

// RFC 3339 in UTC, whole seconds: "2026-01-31T08:00:00Z".
std::string to_rfc3339(Time time);

// As in HTTP's headers: "Sat, 31 Jan 2026 08:00:00 GMT".
std::string to_http_date(Time time);

// For people, in the two largest units: "1h 30m", "45s", "250ms".
std::string describe(Duration duration);

// In the largest unit that loses nothing, for a setting that is shown as it could be given: "90m".
std::string spell_exactly(Duration duration);

// Reads "90s", "1h30m", "1.5h", "250ms", "7d" or "2w", in any letter case, up to 100 years.
std::optional<Duration> parse_duration(std::string_view text);

class Clock {
 public:
  virtual ~Clock() = default;

  // Never jumps, so that a change of the machine's clock shortens no wait and no lease.
  virtual Time now() const = 0;

  // The machine's clock, for times that others compare with theirs: signatures and HTTP dates.
  virtual Time wall() const { return now(); }
};

// The machine's clock. Actors use their node's Clock instead.
Time time_now();

}  // namespace serene
