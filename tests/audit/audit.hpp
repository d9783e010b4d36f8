#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "tests/audit/log.hpp"

// Judges a log by the published promises. It shares no code and no constant with the bot, so that
// a mistake in one cannot hide in the other.
namespace audit {

struct Violation {
  std::string promise;  // "P9", "R1", "delivery", "order", "readiness", "commands" or "allowances"
  Seconds at = 0;
  std::string url;
  std::string what;
};

struct Verdict {
  std::vector<Violation> violations;          // in order of time
  std::map<std::string, std::size_t> counts;  // what was seen, and each allowance that was needed
};

Verdict judge(Log log);

// On one line, with control characters escaped.
std::string describe(const Violation& violation);

}  // namespace audit
