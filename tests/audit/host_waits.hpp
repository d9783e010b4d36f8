#pragma once

#include "tests/audit/evidence.hpp"

namespace audit {

// For each host, the times at which a promise may have kept a poll from it: another request, the
// spacing after that or after a takeover (R1, R2), or a pause (R4).
std::map<std::string, Periods> host_waits(const Evidence& evidence);

// The part of those that is due to other names at a host's address (R18).
std::map<std::string, Periods> waits_for_neighbours(const Evidence& evidence);

}  // namespace audit
