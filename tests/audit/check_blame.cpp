#include "tests/audit/checks.hpp"

// Only a publisher's failure puts a feed into backoff, and never an outage of the bot's own (R3).
namespace audit {
namespace {

constexpr Seconds rounding = 1;  // an event gives its time in whole seconds

// Whether the feed had failed since the last good answer that the bot must have kept.
bool had_failed(const Evidence& evidence, const Delivery& event) {
  bool failed = false;
  for (const Visit* visit : evidence.visits_of(event.feed_url)) {
    const auto end = visit->last().end;
    if (end > event.logged + rounding) continue;
    if (!succeeded(*visit)) {
      failed = failed || visit->concluded();
    } else if (end < event.logged && visit->purpose == Purpose::poll &&
               !evidence.may_be_forgotten(*visit)) {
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
