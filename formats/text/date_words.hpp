#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "util/time.hpp"

// The words in dates, in any letter case.
namespace serene {

// From 1 to 12, for a full or short name in one of the languages that feeds use most.
std::optional<unsigned> month_named(std::string_view word);

// How far a zone such as "EST" is ahead of UTC. Nothing for one with rival meanings, such as "IST".
std::optional<std::chrono::minutes> zone_named(std::string_view word);

// The moment at which clocks in a region such as "Europe/Paris" show `local`.
std::optional<Time> from_local_time(Time local, std::string_view region);

}  // namespace serene
