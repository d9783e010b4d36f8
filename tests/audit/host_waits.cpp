#include "tests/audit/host_waits.hpp"

#include <cmath>

namespace audit {
namespace {

constexpr Seconds longest_poll_delay = 60;
constexpr Seconds longest_connecting = 15;
constexpr Seconds longest_time_queued = 5 * minute;
constexpr Seconds slowed_for = 6 * hour;

class HostWaits {
 public:
  HostWaits(const Evidence& evidence, const std::string& host) : evidence_{evidence}, host_{host} {}

  // In order of time.
  void note(const Visit& visit, const Request& request) {
    origins_.insert(split_url(request.url).origin);
    if (visit.purpose != Purpose::page) note_health(visit, request);
    waits_.push_back({request.at, request.end + spacing(request.end)});
    // Only a few of a host's polls run at once, and one may be queued at the host that it leads to.
    if (visit.purpose == Purpose::poll && !redirect_target(request).empty()) {
      const Seconds ended = visit.concluded() ? visit.last().end : INFINITY;
      waits_.push_back({request.end, std::min(ended, request.end + longest_time_queued)});
    }
  }

  Periods finish() {
    for (const Seconds at : evidence_.nodes.takeovers(host_)) {
      waits_.push_back({at, at + spacing(at)});
    }
    // An attempt that a dead gateway drops is in no log, and the next is spaced from it (R19).
    for (const auto& outage : evidence_.log.outages) {
      const Period last_attempt{outage.until, outage.until + longest_connecting};
      if (outage.kind == "gateway" && evidence_.nodes.had(outage.node, {host_}, last_attempt))
        waits_.push_back({last_attempt.to, last_attempt.to + spacing(last_attempt.to)});
    }
    return std::move(waits_);
  }

 private:
  // Each failure of a feed counts as a pause, though only the third in a row need be one.
  void note_health(const Visit& visit, const Request& request) {
    const bool of_feed = is_feed(visit.purpose);
    if (request.status == 429) slowed_.push_back({request.end, request.end + slowed_for});
    if (request.status == 429 ||
        (of_feed && (request.status == 0 || request.status == 403 || request.status >= 500))) {
      const auto asked = retry_after(request).value_or(0);
      const auto doubled = minute * std::pow(2, pauses_++);
      note_pause({request.end, request.end + std::min(std::max(asked, doubled), hour)});
    } else if (of_feed && redirect_target(request).empty() && !evidence_.may_be_forgotten(visit)) {
      pauses_ = 0;
    }
  }

  // A clock that went back cannot tell how much of a pause had passed.
  void note_pause(Period pause) {
    for (const auto& fault : evidence_.log.faults) {
      if (fault.kind == "clock" && pause.meets({fault.at, fault.until}))
        pause.to += fault.until - pause.from;
    }
    waits_.push_back(pause);
  }

  Seconds spacing(Seconds time) const {
    Seconds delay = meets_any({time, time}, slowed_) ? longest_poll_delay : 0;
    for (const auto& origin : origins_) {
      const auto* known = evidence_.robots_at(origin, time);
      if (known == nullptr) continue;
      for (const auto& file : known->possible) delay = std::max(delay, file.crawl_delay);
    }
    const auto gap = *evidence_.gaps(host_, {time, time}).rbegin();
    return std::max(gap, std::min(delay, longest_poll_delay));
  }

  const Evidence& evidence_;
  const std::string& host_;
  std::set<std::string> origins_;
  int pauses_ = 0;  // in a row
  Periods slowed_;
  Periods waits_;
};

}  // namespace

std::map<std::string, Periods> waits_for_neighbours(const Evidence& evidence) {
  constexpr Seconds longest_slowed_spacing = 4;
  std::map<std::string, Hosts> names;  // by address
  for (const auto& hop : evidence.hops) names[hop.request->to].insert(evidence.host_of(hop.url));
  names.erase("");
  std::map<std::string, Periods> waits;
  for (const auto& hop : evidence.hops) {
    const auto& request = *hop.request;
    if (request.to.empty() || names.at(request.to).size() == 1) continue;
    const auto asked = retry_after(request).value_or(0);
    const auto pause = request.status == 429 || asked > 0 ? std::clamp(asked, minute, hour) : 0;
    for (const auto& host : names.at(request.to))
      waits[host].push_back({request.at, request.end + std::max(pause, longest_slowed_spacing)});
  }
  return waits;
}

std::map<std::string, Periods> host_waits(const Evidence& evidence) {
  // The log's requests are in order of time, and so are their addresses.
  std::map<std::string, std::map<const Request*, const Visit*>> by_host;
  for (const auto& visit : evidence.visits) {
    for (const Request* hop : visit.hops)
      by_host[evidence.host_of(split_url(hop->url))][hop] = &visit;
  }
  std::map<std::string, Periods> waits;
  for (const auto& [host, requests] : by_host) {
    HostWaits of_host{evidence, host};
    for (const auto& [request, visit] : requests) of_host.note(*visit, *request);
    waits[host] = of_host.finish();
  }
  for (const auto& [host, shared] : waits_for_neighbours(evidence)) append(waits[host], shared);
  return waits;
}

}  // namespace audit
