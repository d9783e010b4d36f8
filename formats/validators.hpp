#pragma once

#include "base/http.hpp"

namespace serene {

// The conditional headers (P3) for one request of a fetch. Validators go only to the URL that gave
// them: another file's older date would bring 304 for ever.
Headers conditions_of(const Validators& validators, std::string_view url, bool is_first_hop);

// A 304 from `url` replaces the validators that it carries, and any other answer both (R7).
Validators validators_after(const HttpResponse& response, std::string_view url, Validators before);

}  // namespace serene
