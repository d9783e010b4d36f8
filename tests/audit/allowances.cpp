#include <algorithm>
#include <cmath>

#include "tests/audit/evidence.hpp"

// What faults excuse. Each excuses only the work of the node that it hit.
namespace audit {

// An address that the setup does not know may be any node's.
bool Evidence::was_sender(const Fault& fault, const Request& request) const {
  const auto known = setup.on_demand_addresses.find(request.from);
  if (known != setup.on_demand_addresses.end()) return fault.address == known->second;
  return fault.address == request.from || std::ranges::count(setup.addresses, request.from) == 0;
}

bool Evidence::was_frozen(const Fault& fault, const Request& request) const {
  return fault.kind == "freeze" && was_sender(fault, request);
}

bool Evidence::is_late(const Request& request) const {
  return std::ranges::any_of(log.faults, [&](const Fault& fault) {
    return was_frozen(fault, request) && fault.until <= request.at + setup.tolerance &&
           request.at <= fault.until + setup.waking;
  });
}

// A first add is stored only once etcd has its subscription, which may take until its call ends.
Seconds Evidence::written_by(const Visit& visit) const {
  auto end = visit.last().end;
  if (visit.purpose != Purpose::first_add) return end;
  for (const Call* call : calls_.at(visit.subject)) {
    if (call->name == "subscribe" && call->at <= visit.at()) end = std::max(end, call->end);
  }
  return end;
}

Hosts Evidence::hosts_of(const Visit& visit) const {
  Hosts hosts;
  add_hosts(visit.subject, hosts);
  for (const Request* hop : visit.hops) add_hosts(hop->url, hosts);
  return hosts;
}

// The node made the request, or keeps the record that its answer goes to.
bool Evidence::took_part(const Fault& fault, const Visit& visit) const {
  return fault.address.empty() || was_sender(fault, visit.last()) ||
         nodes.had(fault.node, hosts_of(visit),
                   {visit.last().at - setup.copy_lag, visit.last().end});
}

Seconds Evidence::taken_in_at(const Visit& visit) const {
  const auto end = visit.last().end;
  auto taken_in = end;
  for (const auto& fault : log.faults) {
    if (fault.kind == "freeze" && fault.at <= end + setup.copy_lag && end < fault.until &&
        took_part(fault, visit))
      taken_in = std::max(taken_in, fault.until);
  }
  return taken_in;
}

// A shard that changes hands waits only a few seconds for its answers, and not at all if its node
// finds that it has lost the shard already.
bool Evidence::may_outlast_handover(const Visit& visit) const {
  const auto& request = visit.last();
  Seconds kept_by = written_by(visit) + setup.copy_lag;
  bool at_risk = kept_by - request.at > setup.handover_wait;
  bool near_fault = false;
  for (const auto& fault : log.faults) {
    if (!until_recovered(fault).meets({request.at, request.end})) continue;
    near_fault |= took_part(fault, visit) || fault.kind == "stop";
    const bool lets_its_key_lapse = fault.kind == "etcd" || fault.kind == "cut" ||
                                    fault.kind == "service" || fault.kind == "freeze";
    at_risk |= fault.kind == "restore" ||
               (lets_its_key_lapse && !fault.node.empty() && took_part(fault, visit));
    // While etcd takes no writes, a shard that has closed is still its node's.
    if (fault.kind == "etcd" && fault.node.empty())
      kept_by = std::max(kept_by, until_recovered(fault).to);
  }
  if (!at_risk || log.readiness.empty()) return at_risk && near_fault;
  // A node that is not ready goes on listing a shard that it has closed.
  if (meets_any({kept_by, kept_by}, nodes.unready(hosts_of(visit)))) kept_by += setup.recovery;
  return std::ranges::any_of(hosts_of(visit), [&](const std::string& host) {
    const auto was_served = [&](Seconds at) { return nodes.stayed(host, {at, at}); };
    const auto sent = was_served(request.at) ? request.at : request.at - setup.waking;
    return nodes.left(host, {sent, kept_by});
  });
}

// An answer that cannot be parsed or stored is asked for again, but not while that is still so.
bool Evidence::was_refused(const Visit& visit, const Outage& outage) const {
  const auto end = visit.last().end;
  if (outage.kind == "gateway") {
    // R19: an answer that never came may have been dropped on the way.
    return visit.last().hung_up && visit.last().at < outage.until && outage.at < end &&
           nodes.had(outage.node, {host_of(split_url(visit.last().url))}, {end, end});
  }
  if (end + setup.copy_lag < outage.at || end > outage.until || outage.kind == "network")
    return false;
  if (outage.kind == "parser" && visit.last().status / 100 != 2) return false;
  // The host's node keeps its waits and robots.txt, and the subject's node parses and keeps the
  // rest.
  Hosts hosts{split_url(visit.subject).host};
  if (outage.kind == "disk") hosts.insert(host_of(split_url(visit.last().url)));
  if (visit.purpose == Purpose::robots) hosts.insert(host_of(split_url(visit.subject)));
  if (!nodes.had(outage.node, hosts, {end, end})) return false;
  return std::ranges::none_of(log.requests, [&](const Request& again) {
    // A node that has yet to hear that its handover worked lists what its successor has.
    const auto is_still_there = [&](const std::string& host) {
      const Period then{again.at, again.at};
      return nodes.had(outage.node, {host}, then) && nodes.kept(outage.node, host, then);
    };
    return end < again.at && again.at < outage.until && again.url == visit.last().url &&
           !is_late(again) && std::ranges::any_of(hosts, is_still_there);
  });
}

// A process that lives on forgets nothing that only one of its hosts was concerned with.
bool Evidence::stayed_in_place(const Fault& fault, const Visit& visit) const {
  const bool lives_on = fault.kind != "crash" && fault.kind != "stop" && fault.kind != "worker";
  const bool is_job = visit.purpose == Purpose::poll || visit.purpose == Purpose::page;
  const auto hosts = hosts_of(visit);
  if (!lives_on || !is_job || hosts.size() > 1 || visit.last().hung_up) return false;
  const Period period{visit.at(), until_recovered(fault).to};
  return fault.node.empty() ? nodes.stayed(*hosts.begin(), period)
                            : nodes.kept(fault.node, *hosts.begin(), period);
}

bool Evidence::was_lost_in(const Fault& fault, const Visit& visit, Seconds written) const {
  const auto meets = [&](Seconds from, Seconds to) {
    return visit.last().at - setup.copy_lag <= to && from <= written + setup.copy_lag;
  };
  if (!meets(fault.at - fault.uncopied, std::max(fault.at, fault.until)) || fault.kind == "clock" ||
      fault.kind == "volume")
    return false;
  bool lost = meets(fault.at - fault.uncopied, fault.at);
  if (fault.kind == "stop") {
    // A node that is leaving cannot wait for a standby that has just gone too.
    lost &= fault.uncopied > 0 || std::ranges::any_of(log.faults, [&](const Fault& other) {
              const bool is_away = other.kind == "cut" || other.kind == "link" ||
                                   other.kind == "crash" || other.kind == "freeze";
              return is_away && &other != &fault && meets(other.at, other.until);
            });
  } else if (fault.kind == "link") {
    // An answer is lost on its way to another host's node, or with a shard that could not be
    // copied.
    const auto hosts = hosts_of(visit);
    const auto had_it = [&](const std::string& node) {
      return nodes.had(node, hosts, {visit.last().at, written});
    };
    if (!meets(fault.at, fault.until) ||
        !(took_part(fault, visit) || std::ranges::any_of(fault.peers, had_it)))
      return false;
    if (log.readiness.empty()) return hosts.size() > 1;
    return !nodes.stayed_together(
        hosts, {visit.last().at, std::max(written, fault.until) + setup.noticing});
  } else if (fault.kind == "service" || fault.kind == "worker") {
    lost = meets(fault.at - fault.uncopied, fault.until);
  } else if (fault.kind == "etcd" || fault.kind == "restore") {
    // Only a first add waits for etcd before it is stored. But the node may lose its shards, and
    // with them what it could not copy, and it hangs up as its lease ends.
    const bool cut_off = std::ranges::any_of(log.faults, [&](const Fault& other) {
      return other.kind == "link" && meets(other.at, other.until) &&
             (fault.node.empty() || other.touches(fault.node));
    });
    lost = meets(fault.at - fault.uncopied, fault.until) &&
           (visit.purpose == Purpose::first_add || fault.uncopied > 0 || cut_off ||
            visit.last().hung_up);
  } else if (fault.kind == "freeze") {
    lost |= meets(fault.until, fault.until);
  }
  return lost && took_part(fault, visit) && !stayed_in_place(fault, visit);
}

// A pause that ends a request at its time limit looks like a timeout.
bool Evidence::may_have_been_paused(const Request& request) const {
  if (!request.hung_up) return false;
  const auto pauses = possibly_paused.find(host_of(split_url(request.url)));
  return pauses != possibly_paused.end() && meets_any({request.end, request.end}, pauses->second);
}

std::string Evidence::why_forgotten(const Visit& visit) const {
  const auto written = written_by(visit);
  for (const auto& fault : log.faults) {
    if (was_lost_in(fault, visit, written)) return fault.kind;
  }
  for (const auto& outage : log.outages) {
    if (was_refused(visit, outage)) return outage.kind;
  }
  if (may_have_been_paused(visit.last())) return "pause";
  return may_outlast_handover(visit) ? "handover" : "";
}

bool Evidence::was_given_up(const std::string& url, const Period& period) const {
  Hosts hosts;
  add_hosts(url, hosts);
  auto given_up = nodes.given_up(hosts);
  // A write-off ends the report of a loss, but brings none of its events back.
  for (const auto& call : log.calls) {
    if (call.name == "write off" && meets_any({call.at, call.end}, given_up))
      given_up.push_back({call.at, INFINITY});
  }
  return meets_any(period, given_up);
}

std::vector<Seconds> Evidence::setbacks(const std::string& url) const {
  Hosts hosts;
  add_hosts(url, hosts);
  std::vector<Seconds> times;
  for (const auto& period : nodes.given_up(hosts)) times.push_back(period.from);
  std::ranges::sort(times);
  return times;
}

bool Evidence::had_setback(const std::string& url, const Period& period) const {
  return std::ranges::any_of(setbacks(url), [&](Seconds at) { return period.meets({at, at}); });
}

Periods Evidence::after_failed_jobs(const Hosts& hosts, const Period& period) const {
  Periods periods;
  for (const auto& fault : log.faults) {
    if (fault.kind == "worker" && period.meets({fault.at, fault.until}) &&
        nodes.had(fault.node, hosts, {fault.at, fault.at}))
      periods.push_back({fault.at, fault.at + 15 * minute + setup.recovery});
  }
  return periods;
}

Periods Evidence::waits_repeated(const Period& between_polls, Seconds due) const {
  Periods periods;
  for (const auto& fault : log.faults) {
    if (fault.kind == "clock" && between_polls.meets({fault.at, fault.until}))
      periods.push_back({due, due + fault.until - between_polls.from});
  }
  return periods;
}

Period Evidence::until_recovered(const Fault& fault) const {
  return {fault.at, std::max(fault.at, fault.until) + setup.recovery};
}

Periods Evidence::disturbed(const Hosts& hosts) const {
  Periods periods;
  if (!log.readiness.empty()) {
    const auto start = log.readiness.front().at;
    periods.push_back({start, start + setup.recovery});
  }
  for (const auto& fault : log.faults) {
    if (fault.kind == "clock") continue;
    const auto period = until_recovered(fault);
    const auto changed_hands = [&](const std::string& host) { return !nodes.stayed(host, period); };
    if (hosts.empty() || fault.node.empty() || nodes.had(fault.node, hosts, period) ||
        std::ranges::any_of(hosts, changed_hands)) {
      periods.push_back(period);
    }
  }
  // Nothing tells a node of a dead gateway but attempts that time out, and are made again (R19).
  for (const auto& outage : log.outages) {
    const Period period{outage.at, outage.until + 30};
    if (outage.kind == "gateway" && nodes.had(outage.node, hosts, period))
      periods.push_back(period);
  }
  return periods;
}

}  // namespace audit
