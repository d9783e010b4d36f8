#pragma once

#include <chrono>
#include <string>

namespace serene {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

constexpr Duration one_day = 24h;

// Later than anything scheduled, yet safe to add to and to print.
constexpr Time end_of_time = std::chrono::sys_days{std::chrono::year{9999} / 1 / 1};

// RFC 3339 in UTC, whole seconds: "2026-01-31T08:00:00Z".
std::string to_rfc3339(Time time);

// For people, in the two largest units: "1h 30m", "45s", "250ms".
std::string describe(Duration duration);

}  // namespace serene
