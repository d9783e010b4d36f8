#include <algorithm>
#include <cmath>

#include "tests/audit/checks.hpp"
#include "tests/audit/host_waits.hpp"

// A subscribed feed is polled again within the longest wait that the promises give it, so an entry
// that stays that long is seen.
namespace audit {
namespace {

constexpr double jitter = 1.1;
constexpr Seconds queueing = 15 * minute;

class Progress {
 public:
  explicit Progress(const Evidence& evidence) : evidence_{evidence} {
    for (const auto& hop : evidence.hops) {
      const auto status = hop.request->status;
      if (status == 0 || status == 429 || status >= 500) {
        troubles_[evidence.host_of(hop.url)].push_back(hop.request->end);
      }
    }
  }

  void check(const std::string& feed, Seconds subscribed_at, Findings& findings) const {
    std::set<std::string> places{feed};
    Seconds since = subscribed_at;
    Seconds due = since + longest_wait(evidence_.setup, 0, 0);
    int failures = 0;
    int most_failures = 0;
    const auto judge = [&](Seconds at) {
      const auto latest =
          std::max(due, evidence_.subscribed_since(feed, at) + evidence_.setup.max_interval);
      if (at > latest + queueing && at > excused(places, since, {latest, at}) + queueing) {
        findings.broken("delivery", at, feed,
                        fmt::format("not polled for {:.1f} hours", (at - since) / hour));
      }
    };
    for (const Visit* visit : evidence_.visits_of(feed)) {
      judge(visit->at());
      const auto& answer = visit->last();
      places.insert(answer.url);
      if (const auto target = redirect_target(answer); !target.empty()) places.insert(target);
      // An old copy that takes over goes on from the failures that it knew of.
      if (evidence_.had_setback(feed, {since, answer.end})) failures = most_failures;
      failures = succeeded(*visit) && !evidence_.may_be_forgotten(*visit) ? 0 : failures + 1;
      most_failures = std::max(most_failures, failures);
      since = answer.end;
      const auto wait = longest_wait(evidence_.setup, failures, retry_after(answer).value_or(0));
      // Only a poll replaces the wait that an earlier answer asked for.
      if (visit->purpose == Purpose::poll && failures == 0) due = 0;
      due = answer.status == 410 ? INFINITY : std::max(due, since + wait);
    }
    judge(evidence_.log.end->at);
  }

 private:
  // Puts a due time off for as long as something gives the bot cause to wait.
  Seconds excused(const std::set<std::string>& places, Seconds since, const Period& overdue) const {
    const auto hosts = evidence_.hosts_needed(places, overdue);
    auto causes = evidence_.nodes.unready(hosts);
    append(causes, evidence_.disturbed(hosts));
    append(causes, evidence_.held_by_operator(hosts));
    for (const auto& host : hosts) {
      if (neighbours_.contains(host)) append(causes, neighbours_.at(host));
    }
    const Period between_polls{since - minute, overdue.to};
    append(causes, evidence_.after_failed_jobs(hosts, between_polls));
    append(causes, evidence_.waits_repeated(between_polls, overdue.from));
    auto due = overdue.from;
    for (Seconds before = 0; before < due;) {
      before = due;

      for (const auto& host : hosts) due = std::max(due, paused_until(host, due));
      for (const auto& place : places) due = std::max(due, disallowed_until(split_url(place), due));
      for (const auto& period : causes) {
        if (period.from <= due + queueing) due = std::max(due, period.to);
      }
    }
    return due;
  }

  Seconds paused_until(const std::string& host, Seconds due) const {
    Seconds until = 0;
    if (const auto found = troubles_.find(host); found != troubles_.end()) {
      for (const Seconds end : found->second) {
        if (end <= due + queueing) until = std::max(until, end + hour);  // R4
      }
    }
    return until;
  }

  Seconds disallowed_until(const UrlParts& url, Seconds due) const {
    Seconds until = 0;
    if (const auto found = evidence_.robots.find(url.origin); found != evidence_.robots.end()) {
      for (const auto& known : found->second) {
        if (known.since <= due + queueing && known.may_forbid(url.target, true)) {
          until = std::max(until, known.since + day + jitter * day);  // R6, and one more wait
        }
      }
    }
    return until;
  }

  const Evidence& evidence_;
  std::map<std::string, Periods> neighbours_ = waits_for_neighbours(evidence_);
  std::map<std::string, std::vector<Seconds>> troubles_;  // answers that may pause each host
};

}  // namespace

Seconds longest_wait(const Setup& setup, int failures, Seconds asked_for) {
  const auto backoff = failures == 0 ? 0 : std::min(15 * minute * std::pow(2, failures - 1), day);
  return jitter * std::max({setup.max_interval, backoff, asked_for});
}

void check_progress(const Evidence& evidence, Findings& findings) {
  if (!evidence.log.end) return;
  const Progress progress{evidence};
  for (const Call* call : evidence.first_subscriptions())
    progress.check(call->url, call->at, findings);
}

}  // namespace audit
