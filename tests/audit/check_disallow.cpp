#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {
namespace {

// R6's 24 hours, and the time that a request may spend queued after it was allowed.
constexpr Seconds robots_lifetime = day + 10 * minute;

void check_allowed(const Evidence& evidence, const Hop& hop, Findings& findings) {
  // A hub is asked on a feed's behalf, so the rules for feeds apply.
  const bool feed = is_feed(hop.purpose) || hop.purpose == Purpose::hub;
  if (!feed && hop.purpose != Purpose::page && hop.purpose != Purpose::icon) return;
  const auto& request = *hop.request;
  const char* promise = feed ? "P12" : "P11";
  const auto* known = evidence.robots_at(hop.url.origin, request.at + evidence.setup.tolerance);
  if (known == nullptr || request.at > known->answered + robots_lifetime) {
    findings.broken(promise, request, "robots.txt had not been asked for within a day");
  } else if (!known->may_allow(hop.url.target, feed)) {
    findings.broken(promise, request, "robots.txt disallows this " + name_of(hop.purpose));
  }
}

// Every URL at which the bot had been sent to look for the feed.
std::set<std::string> places_of(const Evidence& evidence, const std::string& feed, Seconds until) {
  std::set<std::string> places{feed};
  const auto visits = evidence.feed_visits.find(feed);
  if (visits == evidence.feed_visits.end()) return places;
  for (const Visit* visit : visits->second) {
    if (visit->at() > until) break;
    for (const Request* hop : visit->hops) {
      if (auto target = redirect_target(*hop); !target.empty()) places.insert(std::move(target));
    }
  }
  return places;
}

// The bot told its consumer, between the two times, that robots.txt stops the feed.
void check_refusal(const Evidence& evidence, const std::string& feed, Seconds from, Seconds to,
                   Findings& findings) {
  bool server_error = false;
  for (const auto& place : places_of(evidence, feed, to)) {
    const auto url = split_url(place);
    const auto history = evidence.robots.find(url.origin);
    if (history == evidence.robots.end()) continue;
    const auto* first = evidence.robots_at(url.origin, from);
    for (const auto& known : history->second) {
      if (&known != first && (known.since < from || known.since > to)) continue;
      if (known.may_forbid(url.target, true)) return;
      server_error = server_error || known.status >= 500;
    }
  }
  findings.broken(server_error ? "P14" : "P12", to, feed,
                  "stopped as disallowed, though no rule for this bot says so");
}

// A carry makes the owner say its status again, which is out of date if it never learnt of the
// latest polls. It then dates from some time after the last poll that it must have kept.
Seconds status_dates_from(const Evidence& evidence, const Delivery& event) {
  Seconds last_kept = 0;
  bool forgot_since = false;
  for (const Visit* visit : evidence.visits_of(event.feed_url)) {
    const auto end = visit->last().end;
    if (end > event.logged || !evidence.may_be_poll(*visit) || !visit->concluded()) continue;
    forgot_since = evidence.may_be_forgotten(*visit) ||
                   evidence.had_setback(event.feed_url, {end, event.logged + 1});
    if (!forgot_since) last_kept = end;
  }
  return forgot_since ? last_kept : event.logged;
}

// A failed preview that cost a request is remembered for 15 minutes.
bool repeats_refusal(const Evidence& evidence, const Call& call) {
  return call.name == "preview" &&
         std::ranges::any_of(evidence.visits_of(call.url), [&](const Visit* visit) {
           const auto& answer = visit->last();
           const auto target = split_url(redirect_target(answer));
           const auto* known = evidence.robots_at(target.origin, answer.end + minute);
           return visit->purpose == Purpose::preview && answer.end < call.at &&
                  call.at < answer.end + 16 * minute && known != nullptr &&
                  known->may_forbid(target.target, true);
         });
}

}  // namespace

void check_disallow(const Evidence& evidence, Findings& findings) {
  for (const auto& hop : evidence.hops) check_allowed(evidence, hop, findings);
  for (const auto& call : evidence.log.calls) {
    if (call.error == "robots_disallowed" && !repeats_refusal(evidence, call)) {
      check_refusal(evidence, call.url, call.at, call.end, findings);
    }
  }
  for (const auto& event : evidence.log.deliveries) {
    if (event.status == "disallowed") {
      check_refusal(evidence, event.feed_url, status_dates_from(evidence, event), event.logged + 1,
                    findings);
    }
  }
}

}  // namespace audit
