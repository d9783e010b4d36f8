#pragma once

#include <optional>
#include <string_view>

#include "util/time.hpp"

namespace serene {

// Reads dates as feeds spell them, and HTTP's three forms. A time with no zone is UTC. Gives
// nothing for a date that is impossible or could be read in two ways, such as 01/02/2024.
std::optional<Time> parse_date(std::string_view text);

// Whether a date is written with a time other than midnight, which many publishers put for none.
bool has_time_of_day(std::string_view text);

}  // namespace serene
