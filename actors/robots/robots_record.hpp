#pragma once

#include <optional>

#include "actors/host/outcome.hpp"
#include "formats/http/robots.hpp"

namespace serene {

// What is known of one origin's robots.txt. It outlives its freshness, as the last known rules.
struct RobotsRecord {
  Time expires_at;
  Time fetched_at;
  Time fresh_until;
  int status = 0;  // zero if no answer came
  RobotsRules rules;
  bool suspended = false;                  // by a server error, which allows everything (P14)
  std::optional<RedirectChain> redirects;  // of a fetch that waits for a later hop's host
  std::string parser_failure;  // the rules are unknown, so nothing that needs them is fetched
  Time redirected_at;          // when the origin itself answered, if there are `redirects`
  SERENE_RECORD(expires_at, fetched_at, fresh_until, status, rules, suspended, redirects,
                parser_failure, redirected_at)
};

// The record once a fetch has ended (R6). `parsed` is what its body gave; without one, no rules.
RobotsRecord after_fetch(RobotsRecord record, const Result<HttpResponse>& response,
                         const Result<RobotsRules>& parsed, Time now, Time wall_clock);

Result<RobotsVerdict> verdict_of(const RobotsRecord& record, std::string_view target,
                                 Purpose purpose);

// How long the last known rules are kept.
constexpr Duration robots_memory = 60 * one_day;

}  // namespace serene
