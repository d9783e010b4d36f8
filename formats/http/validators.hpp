#pragma once

#include "util/http.hpp"
#include "util/time.hpp"

namespace serene {

// The conditional headers (P3) for one request of a fetch. Validators go only to the URL that gave
// them: another file's older date would bring 304 for ever. So would a date in the future.
Headers conditions_of(const Validators& validators, std::string_view url, bool is_first_hop,
                      Time wall_clock);

// A 304 from `url` replaces the validators that it carries, and any other answer both (R7). The
// answer's Date takes the place of a later Last-Modified (RFC 9110, section 8.8.2.1).
Validators validators_after(const HttpResponse& response, std::string_view url, Validators before,
                            Time wall_clock);

}  // namespace serene
