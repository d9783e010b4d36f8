#include <algorithm>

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
           request.at <= fault.until + 1;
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

// A shard that changes hands waits only a few seconds for its answers, and not at all if a restored
// etcd takes it away.
bool Evidence::may_outlast_handover(const Visit& visit) const {
  const auto& request = visit.last();
  const bool slow = request.end - request.at + setup.copy_lag > setup.handover_wait;
  const bool after_restore = std::ranges::any_of(log.faults, [&](const Fault& fault) {
    return fault.kind == "restore" && until_recovered(fault).meets({request.at, request.end});
  });
  if (!slow && !after_restore) return false;
  if (log.readiness.empty()) return meets_any({request.at, request.at}, disturbed({}));
  return std::ranges::any_of(hosts_of(visit), [&](const std::string& host) {
    return nodes.stayed(host, {request.at, request.at}) &&
           !nodes.stayed(host, {request.at, request.end + setup.copy_lag});
  });
}

// An answer that a full disk refuses is asked for again, but not while that disk would refuse it.
bool Evidence::was_refused(const Visit& visit, const Outage& outage) const {
  const auto end = visit.last().end;
  if (outage.kind != "disk" || end + setup.copy_lag < outage.at || end > outage.until) return false;
  const auto hosts = hosts_of(visit);
  if (!nodes.had(outage.node, hosts, {end, end})) return false;
  return std::ranges::none_of(log.requests, [&](const Request& again) {
    return end < again.at && again.at < outage.until && again.url == visit.last().url &&
           !is_late(again) && nodes.had(outage.node, hosts, {again.at, again.at});
  });
}

bool Evidence::was_lost_in(const Fault& fault, const Visit& visit) const {
  const auto meets = [&, written = written_by(visit)](Seconds from, Seconds to) {
    return visit.last().at - setup.copy_lag <= to && from <= written + setup.copy_lag;
  };
  bool lost = meets(fault.at - fault.uncopied, fault.at);
  if (fault.kind == "stop") {
    lost &= fault.uncopied > 0;
  } else if (fault.kind == "link") {
    // Only an answer that is passed on to another host's node can be lost on the way.
    lost = meets(fault.at, fault.until) && hosts_of(visit).size() > 1;
  } else if (fault.kind == "etcd" || fault.kind == "restore") {
    // Only a first add waits for etcd before it is stored. But the node may lose its shards, and
    // with them what it could not copy.
    const bool cut_off = std::ranges::any_of(log.faults, [&](const Fault& other) {
      return other.kind == "link" && meets(other.at, other.until);
    });
    lost = meets(fault.at - fault.uncopied, fault.until) &&
           (visit.purpose == Purpose::first_add || fault.uncopied > 0 || cut_off);
  } else if (fault.kind == "freeze") {
    lost |= meets(fault.until, fault.until);
  }
  return lost && took_part(fault, visit);
}

// A pause that ends a request at its time limit looks like a timeout.
bool Evidence::may_have_been_paused(const Request& request) const {
  if (!request.hung_up) return false;
  const auto pauses = possibly_paused.find(host_of(split_url(request.url)));
  return pauses != possibly_paused.end() && meets_any({request.end, request.end}, pauses->second);
}

bool Evidence::may_be_forgotten(const Visit& visit) const {
  return may_have_been_paused(visit.last()) || may_outlast_handover(visit) ||
         std::ranges::any_of(log.outages,
                             [&](const Outage& each) { return was_refused(visit, each); }) ||
         std::ranges::any_of(log.faults,
                             [&](const Fault& each) { return was_lost_in(each, visit); });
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
    const auto period = until_recovered(fault);
    const auto changed_hands = [&](const std::string& host) { return !nodes.stayed(host, period); };
    if (hosts.empty() || fault.node.empty() || nodes.had(fault.node, hosts, period) ||
        std::ranges::any_of(hosts, changed_hands)) {
      periods.push_back(period);
    }
  }
  return periods;
}

}  // namespace audit
