#include "tests/audit/nodes.hpp"

#include <cmath>

namespace audit {

bool Statement::covers(const Hosts& hosts) const {
  return std::ranges::any_of(said->hosts, [&](const auto& host) { return hosts.contains(host); });
}

Nodes::Nodes(const std::vector<Readiness>& rows) {
  for (const auto& row : rows) {
    auto& statements = by_node_[row.node];
    if (!statements.empty()) statements.back().period.to = row.at;
    statements.push_back({{row.at, INFINITY}, &row});
  }
}

Periods Nodes::unready(const Hosts& hosts) const {
  Periods periods;
  for (const auto& [node, statements] : by_node_) {
    for (const auto& each : statements) {
      if (each.unready() && each.covers(hosts)) periods.push_back(each.period);
    }
  }
  return periods;
}

std::vector<Seconds> Nodes::takeovers(const std::string& host) const {
  const Hosts hosts{host};
  std::vector<Seconds> times;
  for (const auto& [node, statements] : by_node_) {
    bool had_it = false;
    for (const auto& each : statements) {
      const bool has_it = each.covers(hosts);
      if (has_it && !had_it) times.push_back(each.period.from);
      had_it = has_it;
    }
  }
  return times;
}

bool Nodes::had(const std::string& node, const Hosts& hosts, const Period& period) const {
  const auto found = by_node_.find(node);
  return found != by_node_.end() && std::ranges::any_of(found->second, [&](const Statement& each) {
           return each.period.meets(period) && each.covers(hosts);
         });
}

bool Nodes::stayed(const std::string& host, const Period& period) const {
  const Hosts hosts{host};
  return std::ranges::any_of(by_node_, [&](const auto& node) {
    const auto& statements = node.second;
    auto each = std::ranges::upper_bound(statements, period.from, {},
                                         [](const Statement& one) { return one.period.to; });
    if (each == statements.end() || each->period.from > period.from) return false;
    for (; each != statements.end() && each->period.from <= period.to; ++each) {
      if (!each->covers(hosts)) return false;
    }
    return true;
  });
}

}  // namespace audit
