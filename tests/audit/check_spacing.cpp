#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {
namespace {

constexpr Seconds longest_poll_delay = 60;
constexpr Seconds slowest_machine = 10;  // from a call to its request

struct Host {
  Seconds last_end = -1e9;
  Seconds last_background_end = -1e9;      // of a page or a scheduled icon
  std::map<std::string, Seconds> origins;  // when each was last asked for more than robots.txt
};

class Spacing {
 public:
  Spacing(const Evidence& evidence, Findings& findings)
      : evidence_{evidence}, findings_{findings} {}

  void check(const Hop& hop) {
    const auto& request = *hop.request;
    if (hop.purpose == Purpose::check || (hop.purpose == Purpose::robots && during("check", hop))) {
      return;
    }
    if (hop.purpose == Purpose::late) {
      return findings_.excuse("late after a freeze", request);
    }
    auto& host = hosts_[evidence_.host_of(hop.url)];
    if (evidence_.had_setback(request.url, {host.last_end, request.at})) host = {host.last_end};
    auto& asked = host.origins[hop.url.origin];
    if (hop.purpose != Purpose::robots) asked = request.at;
    judge(hop, host);
    const auto end = end_of(request);
    host.last_end = std::max(host.last_end, end);
    if (is_background(hop)) host.last_background_end = end;
  }

 private:
  static bool is_background(const Hop& hop) {
    return hop.purpose == Purpose::page || hop.purpose == Purpose::icon;
  }

  void judge(const Hop& hop, const Host& host) {
    const auto& request = *hop.request;
    const auto tolerance = evidence_.setup.tolerance;
    const auto pause = request.at - host.last_end;
    const auto delay = crawl_delay(hop, host);
    const auto too_soon = [&](const char* promise, Seconds waited, Seconds due) {
      findings_.broken(promise, request,
                       fmt::format("a {} came {:.3f} s after the last answer, not {} s",
                                   name_of(hop.purpose), waited, due));
    };
    if (pause + tolerance < 0) {
      findings_.broken("R1", request, "another request to the host was in flight");
    } else if (pause + tolerance < gap(hop)) {
      too_soon("R2", pause, gap(hop));
    } else if (const auto capped = std::min(delay, longest_poll_delay);
               pause + tolerance < capped && waits_for_crawl_delay(hop)) {
      const char* other = is_background(hop) ? "P11" : "R2";
      too_soon(is_feed(hop.purpose) ? "P13" : other, pause, capped);
    } else if (const auto since = request.at - host.last_background_end;
               is_background(hop) && since + tolerance < delay) {
      too_soon("P11", since, delay);
    } else if (hop.purpose == Purpose::first_add && was_kept_waiting(hop, host, delay)) {
      findings_.broken("P13", request, "a first add waited for Crawl-delay");
    }
  }

  // A request may have been on its way when an operator changed the gap.
  Seconds gap(const Hop& hop) const {
    const auto at = hop.request->at;
    return *evidence_.gaps(evidence_.host_of(hop.url), {at - evidence_.setup.copy_lag, at}).begin();
  }

  // The largest among its own origin and those others whose robots.txt is still current, and has
  // been applied.
  Seconds crawl_delay(const Hop& hop, const Host& host) const {
    Seconds delay = 0;
    for (const auto& [origin, asked] : host.origins) {
      const auto* known = evidence_.robots_at(origin, hop.request->at);
      if (known == nullptr) continue;
      if (origin == hop.url.origin ||
          (asked >= known->answered && hop.request->at < known->answered + day)) {
        delay = std::max(delay, known->crawl_delay());
      }
    }
    return delay;
  }

  bool during(const std::string& name, const Hop& hop) const {
    return std::ranges::any_of(evidence_.log.calls, [&](const Call& call) {
      return call.at <= hop.request->at && hop.request->at <= at_work_until(call) &&
             call.name == name;
    });
  }

  bool waits_for_crawl_delay(const Hop& hop) const {
    if (hop.purpose == Purpose::robots) return !during("subscribe", hop);
    return hop.purpose != Purpose::first_add && hop.purpose != Purpose::first_icon;
  }

  // After a host's actor has failed, as on a full disk, the next waits out any transfer (R2).
  bool follows_failed_actor(const Hop& hop) const {
    const auto at = hop.request->at;
    const auto ends_it = [&](const auto& cause) {
      return (cause.kind == "disk" || cause.kind == "worker" || cause.kind == "service") &&
             cause.at < at && at < cause.until + minute + gap(hop) + 1 &&
             evidence_.nodes.had(cause.node, {evidence_.host_of(hop.url)}, {at, at});
    };
    return std::ranges::any_of(evidence_.log.outages, ends_it) ||
           std::ranges::any_of(evidence_.log.faults, ends_it);
  }

  // A subscription waits while its shard repeats an earlier write, a minute later in `month`.
  bool follows_repeated_write(const Hop& hop) const {
    const auto at = hop.request->at;
    return std::ranges::any_of(evidence_.log.lost_answers, [&](const LostAnswer& lost) {
      return lost.at < at && at < lost.until + gap(hop) + slowest_machine &&
             evidence_.nodes.had(lost.node, {hop.url.host}, {lost.at, lost.until});
    });
  }

  // A node that has just returned may have to learn who owns the feed before it passes a call on.
  bool asked_troubled_node(const Call& call) const {
    return !call.node.empty() && std::ranges::any_of(evidence_.log.faults, [&](const Fault& fault) {
      return fault.node == call.node && evidence_.until_recovered(fault).meets({call.at, call.at});
    });
  }

  // Judged only where the delay is too long to be confused with a slow machine.
  bool was_kept_waiting(const Hop& hop, const Host& host, Seconds delay) const {
    const auto& request = *hop.request;
    const auto capped = std::min(delay, longest_poll_delay);
    if (capped < gap(hop) + slowest_machine || follows_failed_actor(hop) ||
        follows_repeated_write(hop))
      return false;
    // Its robots.txt may have been redirected to another host, and been slow there.
    const auto* rules = evidence_.robots_at(hop.url.origin, request.at + evidence_.setup.tolerance);
    const auto free_from = std::max(host.last_end, rules == nullptr ? 0 : rules->since);
    const auto changed_hands = [&](const Call& call) {
      return !evidence_.log.readiness.empty() &&
             !(evidence_.nodes.stayed(hop.url.host, {call.at, request.at}) &&
               evidence_.nodes.stayed(evidence_.host_of(hop.url), {call.at, request.at}));
    };
    return std::ranges::any_of(evidence_.log.calls, [&](const Call& call) {
      return call.name == "subscribe" && call.url == request.url && !changed_hands(call) &&
             !asked_troubled_node(call) && request.at <= call.end &&
             std::max(call.at, free_from) + capped <= request.at + evidence_.setup.tolerance &&
             !meets_any({call.at, request.at},
                        evidence_.disturbed({hop.url.host, evidence_.host_of(hop.url)}));
    });
  }

  // A frozen process cannot hang up, so a request that it has open counts only until the freeze.
  Seconds end_of(const Request& request) {
    for (const auto& fault : evidence_.log.faults) {
      if (request.at <= fault.at + evidence_.setup.copy_lag && fault.at < request.end &&
          evidence_.was_frozen(fault, request)) {
        findings_.excuse("left open by a freeze", request);
        return std::max(request.at, fault.at);
      }
    }
    return request.end;
  }

  const Evidence& evidence_;
  Findings& findings_;
  std::map<std::string, Host> hosts_;
};

}  // namespace

void check_spacing(const Evidence& evidence, Findings& findings) {
  Spacing spacing{evidence, findings};
  for (const auto& hop : evidence.hops) spacing.check(hop);
}

}  // namespace audit
