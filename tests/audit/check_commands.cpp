#include <algorithm>

#include "tests/audit/checks.hpp"

// A subscription or a pause that was acknowledged lasts until it is ended. That an ended
// subscription stays so is part of P2.
namespace audit {
namespace {

// What an import was given is as durable as its subscription.
void check_import(const Evidence& evidence, const Call& import, Findings& findings) {
  const auto& feed = import.url;
  if (evidence.subscribed(feed, import.at - evidence.setup.tolerance) != Subscribed::no) return;
  const auto& visits = evidence.visits_of(feed);
  const auto first = std::ranges::upper_bound(visits, import.at, {}, &Visit::decided);
  if (first == visits.end() || (*first)->purpose != Purpose::poll ||
      evidence.called("unsubscribe", feed, import.at, (*first)->at()))
    return;
  // A copy that has fallen behind may have the feed from an earlier subscription. A shard that is
  // rebuilt is given nothing for a feed that has had its first poll, though robots.txt stopped
  // that.
  const auto url = split_url(feed);
  const auto* robots = evidence.robots_at(url.origin, import.end + evidence.setup.max_interval);
  if ((first != visits.begin() || (robots != nullptr && robots->may_forbid(url.target, true))) &&
      evidence.had_setback(feed, {import.at, (*first)->at()}))
    return;
  findings.count("imports examined");
  // One that left as its node woke may have been decided before the import, or after it.
  const auto has_etag = [&](const Visit* visit) {
    return header(visit->hops.front()->headers, "if-none-match") == import.etag;
  };
  const auto earliest = std::ranges::upper_bound(visits.begin(), first, import.at, {}, &Visit::at);
  if (std::none_of(earliest, first + 1, has_etag)) {
    findings.broken("commands", *(*first)->hops.front(),
                    "the first poll lacks the ETag that the import gave");
  }
}

// A call's fetch may be lost with its node, and another call may overlap it, but not often.
void check_repeats(const Evidence& evidence, const Call& call, Findings& findings) {
  constexpr int most_fetches = 6;
  const auto fetches = std::ranges::count_if(evidence.visits_of(call.url), [&](const Visit* visit) {
    return visit->purpose != Purpose::poll && call.at <= visit->at() && visit->at() <= call.end;
  });
  if (fetches > most_fetches)
    findings.broken("P15", call.at, call.url,
                    fmt::format("one {} made {} fetches", call.name, fetches));
}

}  // namespace

void check_commands(const Evidence& evidence, Findings& findings) {
  for (const auto& call : evidence.log.calls) {
    if (!call.etag.empty() && call.error.empty()) check_import(evidence, call, findings);
    if (call.name == "subscribe" || call.name == "preview") check_repeats(evidence, call, findings);
    const auto just_before = call.at - evidence.setup.tolerance;
    if (call.name == "unsubscribe" && call.error == "not_found" &&
        evidence.stayed_subscribed(call.url, just_before, just_before)) {
      findings.broken("commands", call.at, call.url, "unsubscribe did not find a subscribed feed");
    }
    if (call.name != "refresh" || evidence.subscribed(call.url, call.at) != Subscribed::yes)
      continue;
    findings.count("subscriptions examined");
    if (call.error == "not_found" && evidence.stayed_subscribed(call.url, call.at, call.end)) {
      findings.broken("commands", call.at, call.url, "an acknowledged subscription has vanished");
    }
  }
  for (const auto& [host, pauses] : evidence.surely_paused) {
    for (const auto& pause : pauses) {
      findings.count("pauses examined");
      // A request may have been on its way.
      const Period quiet{pause.from + evidence.setup.copy_lag, pause.to};
      for (const auto& hop : evidence.hops) {
        if (quiet.from < hop.decided && hop.request->at < quiet.to &&
            evidence.host_of(hop.url) == host) {
          findings.broken("commands", *hop.request, "an operator had paused the host");
        }
      }
    }
  }
}

}  // namespace audit
