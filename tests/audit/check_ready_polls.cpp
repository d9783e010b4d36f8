#include <cmath>

#include "tests/audit/checks.hpp"
#include "tests/audit/host_waits.hpp"

// A node that says it is ready polls what is due. This adds up the time for which a feed was
// overdue with nothing in its way, so it sees delays that are too short for check_progress.
namespace audit {
namespace {

// A host's next actor waits 60 s after one has failed (R2), and a deferred poll comes back later.
constexpr Seconds restarting = 90;

// The latest time for a feed's next poll (R9, R10), and where that poll may go.
class Schedule {
 public:
  Schedule(const Evidence& evidence, const Call& subscription)
      : evidence_{evidence},
        feed_{subscription.url},
        since_{subscription.end},
        due_{since_ + evidence.setup.max_interval},
        places_{feed_} {}

  void note(const Visit& visit) {
    const auto& answer = visit.last();
    const bool replaces = succeeded(visit) && visit.purpose != Purpose::preview &&
                          visit.purpose != Purpose::check && !evidence_.may_be_forgotten(visit);
    // An older copy of the shard goes on counting from where it was.
    if (evidence_.had_setback(feed_, {since_, visit.at()})) failures_ = most_failures_;
    if (replaces) {
      failures_ = 0;
      due_ = 0;
      places_ = {feed_};
    }
    if (!succeeded(visit) && visit.concluded())
      most_failures_ = std::max(most_failures_, ++failures_);
    for (const Request* hop : visit.hops) places_.insert(hop->url);
    if (const auto target = redirect_target(answer); !target.empty()) places_.insert(target);
    since_ = answer.end;
    if (visit.purpose != Purpose::preview) {
      began_ = visit.at();
      if (!evidence_.may_be_forgotten(visit)) recorded_ = began_;
    }
    const auto wait = longest_wait(evidence_.setup, failures_, retry_after(answer).value_or(0));
    due_ = answer.status == 410 ? INFINITY : std::max(due_, since_ + wait);
  }

  // As it stood at that time.
  Seconds due(Seconds at) const {
    return std::max(due_, evidence_.subscribed_since(feed_, at) + evidence_.setup.max_interval);
  }

  Seconds last_began() const { return began_; }
  // A poll that left no record leaves the job as it was, with any wait that a node put on it.
  Seconds last_recorded() const { return recorded_; }
  const std::set<std::string>& places() const { return places_; }

 private:
  const Evidence& evidence_;
  std::string feed_;
  Seconds since_;
  Seconds began_ = since_;
  Seconds recorded_ = since_;
  Seconds due_;
  std::set<std::string> places_;
  int failures_ = 0;
  int most_failures_ = 0;
};

class ReadyPolls {
 public:
  ReadyPolls(const Evidence& evidence, Findings& findings)
      : evidence_{evidence}, findings_{findings}, host_waits_{host_waits(evidence)} {}

  void check(const Call& subscription) {
    const auto& feed = subscription.url;
    const auto end = evidence_.log.end->at;
    Schedule schedule{evidence_, subscription};
    for (const Visit* visit : evidence_.visits_of(feed)) {
      if (visit->at() > end) break;
      if (visit->at() > subscription.end && needs_excuse(feed, schedule, visit->at()))
        findings_.excuse("polled late", *visit->hops.front());
      schedule.note(*visit);
    }
    needs_excuse(feed, schedule, end);
  }

 private:
  // Whether only a fault or an unready node explains why the poll had not come by then. If nothing
  // does, that is a finding.
  bool needs_excuse(const std::string& feed, const Schedule& schedule, Seconds at) {
    const Period overdue{schedule.due(at), at};
    if (overdue.from >= at) return false;
    findings_.count("overdue polls examined");
    const auto hosts = evidence_.hosts_needed(schedule.places(), overdue);
    auto excuses = evidence_.held_by_operator(hosts);
    for (const auto& host : hosts) {
      if (host_waits_.contains(host)) append(excuses, host_waits_.at(host));
    }
    for (const auto& place : schedule.places()) append(excuses, disallowed(split_url(place)));
    const auto allowed = restarting + evidence_.setup.noticing;
    if (time_outside(overdue, excuses) <= allowed) return false;

    append(excuses, evidence_.disturbed(hosts));
    append(excuses, evidence_.nodes.unready(hosts));
    // Other waits may come before these, so only their lengths count.
    auto idle = time_outside(overdue, std::move(excuses));
    auto put_off = evidence_.after_failed_jobs(hosts, {schedule.last_recorded(), at});
    append(put_off, evidence_.waits_repeated({schedule.last_began(), at}, overdue.from));
    for (const auto& [from, to] : put_off) idle -= std::max(0.0, to - std::max(from, overdue.from));
    if (idle <= allowed) return true;
    findings_.broken("readiness", at, feed,
                     fmt::format("due at {:.3f}, and left for {:.0f} s while its node was ready",
                                 overdue.from, idle));
    return false;
  }

  // A poll that robots.txt stops makes no request, and the next one comes an interval later (R6).
  Periods disallowed(const UrlParts& url) const {
    Periods periods;
    const auto found = evidence_.robots.find(url.origin);
    if (found == evidence_.robots.end()) return periods;
    const auto& history = found->second;
    for (auto known = history.begin(); known != history.end(); ++known) {
      if (!known->may_forbid(url.target, true)) continue;
      auto until = known->since + day;
      if (known + 1 != history.end()) until = std::min(until, (known + 1)->since);
      periods.push_back({known->since, until + evidence_.setup.max_interval});
    }
    return periods;
  }

  const Evidence& evidence_;
  Findings& findings_;
  std::map<std::string, Periods> host_waits_;
};

}  // namespace

void check_ready_polls(const Evidence& evidence, Findings& findings) {
  if (evidence.log.readiness.empty() || !evidence.log.end) return;
  ReadyPolls polls{evidence, findings};
  for (const Call* subscription : evidence.first_subscriptions()) polls.check(*subscription);
}

}  // namespace audit
