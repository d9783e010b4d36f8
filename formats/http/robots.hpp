#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/purposes.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

struct RobotsRule {
  std::string pattern;  // with percent-encoding in one spelling
  bool allow = false;
  // Written for the agents below ours, whose group ours joins only because Crawl-delay ends none.
  // Such a rule stops no feed (P12).
  bool inherited = false;
  SERENE_RECORD(pattern, allow, inherited)
};

// The part of a robots.txt that applies to one agent. By default it allows everything.
struct RobotsRules {
  bool own_group = false;         // a group names the agent; otherwise the rest is from "*"
  std::vector<RobotsRule> rules;  // in order of precedence
  std::optional<Duration> crawl_delay;
  SERENE_RECORD(own_group, rules, crawl_delay)
};

// RFC 9309, with Crawl-delay. Reads the first 500 KiB (R6). `agent` is a name such as "FooBot".
RobotsRules parse_robots(std::string_view bytes, std::string_view agent);

// `target` is a path with its query, as Url::target gives it.
bool allows(const RobotsRules& robots, std::string_view target, Disallow disallow);

}  // namespace serene
