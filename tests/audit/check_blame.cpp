#include <algorithm>
#include <cmath>

#include "tests/audit/checks.hpp"

// Only a publisher's failure puts a feed into backoff, and never an outage of the bot's own (R3).
namespace audit {
namespace {

// An event gives its time in whole seconds, by a cluster's clock that may lag by some milliseconds.
constexpr Seconds rounding = 1.05;

// A node that is frozen notes a failure as it wakes.
bool was_noted_then(const Evidence& evidence, const Request& hop, Seconds logged) {
  if (hop.feed || hop.status == 304 || !redirect_target(hop).empty()) return false;
  const auto is_then = [&](Seconds at) { return std::abs(at - logged) <= rounding; };
  return is_then(hop.end) || std::ranges::any_of(evidence.log.faults, [&](const Fault& fault) {
           return fault.kind == "freeze" && is_then(fault.until) &&
                  hop.at <= fault.until + rounding && fault.at <= hop.end + evidence.setup.copy_lag;
         });
}

// Whether the feed had failed since the last good answer that the bot must have kept.
bool had_failed(const Evidence& evidence, const Delivery& event) {
  bool failed = false;
  for (const Visit* visit : evidence.visits_of(event.feed_url)) {
    // Another node may have gone on with the feed, not knowing of the failure.
    const auto caused_it = [&](const Request* hop) {
      const bool ended_by_itself = hop->hung_up && !Visit{visit->purpose, {}, {hop}}.concluded();
      return !ended_by_itself && was_noted_then(evidence, *hop, event.logged);
    };
    if (std::ranges::any_of(visit->hops, caused_it)) return true;
    const auto end = visit->last().end;
    if (end > event.logged + rounding) continue;
    if (!succeeded(*visit)) {
      failed = failed || visit->concluded();
    } else if (end < event.logged && visit->purpose == Purpose::poll &&
               !evidence.may_be_forgotten(*visit) &&
               !evidence.had_setback(event.feed_url, {end, event.logged + rounding})) {
      failed = false;
    }
  }
  return failed;
}

}  // namespace

void check_blame(const Evidence& evidence, Findings& findings) {
  // A real process can also fail to connect, which leaves nothing in a publisher's log.
  if (evidence.log.readiness.empty()) return;
  for (const auto& event : evidence.log.deliveries) {
    if (event.status != "backoff") continue;
    findings.count("backoffs examined");
    if (had_failed(evidence, event)) continue;
    findings.broken("R3", event.logged, event.feed_url,
                    "it went into backoff, though its publisher had not failed");
  }
}

}  // namespace audit
