#include "tests/audit/nodes.hpp"

#include <cmath>
#include <span>

namespace audit {
namespace {

std::span<const Statement> during(const Period& period, const std::vector<Statement>& statements) {
  const auto first = std::ranges::partition_point(
      statements, [&](const Statement& each) { return each.period.to < period.from; });
  return {first, std::partition_point(first, statements.end(), [&](const Statement& each) {
            return each.period.from <= period.to;
          })};
}

// From the one that was in force as the period began. None if the node had yet to say anything.
std::span<const Statement> throughout(const Period& period,
                                      const std::vector<Statement>& statements) {
  auto said = during(period, statements);
  while (!said.empty() && said.front().period.to == period.from) said = said.subspan(1);
  return said.empty() || said.front().period.from <= period.from ? said : said.first(0);
}

}  // namespace

bool Statement::covers(const Hosts& hosts) const {
  return std::ranges::any_of(said->hosts, [&](const auto& host) { return hosts.contains(host); });
}

Nodes::Nodes(const std::vector<Readiness>& rows) {
  for (const auto& row : rows) {
    auto& statements = by_node_[row.node];
    if (!statements.empty()) statements.back().period.to = row.at;
    statements.push_back({{row.at, INFINITY}, &row});
  }
  for (const auto& [node, statements] : by_node_) {
    std::map<std::string, Periods> here;
    for (const auto& [period, said] : statements) {
      for (const auto& host : said->given_up) {
        auto& periods = here[host];
        if (periods.empty() || periods.back().to < period.from) periods.push_back(period);
        periods.back().to = period.to;
      }
    }
    for (const auto& [host, periods] : here) append(given_up_[host], periods);
  }
}

Periods Nodes::unready(const Hosts& hosts) const {
  Periods periods;
  for (const auto& host : hosts) {
    const Hosts one{host};
    std::vector<const Statement*> holders;
    for (const auto& [node, statements] : by_node_) {
      for (const auto& each : statements) {
        if (each.covers(one)) holders.push_back(&each);
      }
    }
    std::ranges::stable_sort(holders, {}, [](const Statement* each) { return each->period.from; });
    for (std::size_t index = 0; index < holders.size(); ++index) {
      if (!holders[index]->unready()) continue;
      periods.push_back(holders[index]->period);
      if (index > 0 && passed_while_unready(*holders[index - 1], *holders[index]))
        periods.back().from = holders[index - 1]->period.to;
    }
  }
  return periods;
}

// Whether a host went from one node to another, and neither was ready at any time between.
bool Nodes::passed_while_unready(const Statement& giver, const Statement& taker) const {
  const Period between{giver.period.to, taker.period.from};
  const auto stayed_unready = [&](const Statement& side) {
    return std::ranges::all_of(during(between, by_node_.at(side.said->node)), &Statement::unready);
  };
  return between.from < between.to && giver.said->node != taker.said->node &&
         stayed_unready(giver) && stayed_unready(taker);
}

Periods Nodes::given_up(const Hosts& hosts) const {
  Periods periods;
  for (const auto& host : hosts) {
    if (given_up_.contains(host)) append(periods, given_up_.at(host));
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
  return found != by_node_.end() &&
         std::ranges::any_of(during(period, found->second),
                             [&](const Statement& each) { return each.covers(hosts); });
}

bool Nodes::kept(const std::string& node, const std::string& host, const Period& period) const {
  const Hosts hosts{host};
  return by_node_.contains(node) && std::ranges::all_of(by_node_, [&](const auto& other) {
           return std::ranges::all_of(during(period, other.second), [&](const Statement& each) {
             return each.said->state == "silent" || each.covers(hosts) == (other.first == node);
           });
         });
}

bool Nodes::left(const std::string& host, const Period& period) const {
  const auto has_it = [hosts = Hosts{host}](const Statement& each) { return each.covers(hosts); };
  // A node that is cut off, or has just woken, goes on listing what it has lost.
  const auto takes_it = [&](const Statement& before, const Statement& after) {
    return before.said->state != "silent" && !has_it(before) && has_it(after);
  };
  return std::ranges::any_of(by_node_, [&](const auto& node) {
    const auto said = throughout(period, node.second);
    if (std::ranges::adjacent_find(said, takes_it) != said.end()) return true;
    return !said.empty() && has_it(said.front()) && !std::ranges::all_of(said, has_it);
  });
}

bool Nodes::stayed_together(const Hosts& hosts, const Period& period) const {
  return std::ranges::any_of(by_node_, [&](const auto& node) {
    const auto said = throughout(period, node.second);
    const auto has_all = [&](const Statement& each) {
      return std::ranges::all_of(
          hosts, [&](const auto& host) { return std::ranges::count(each.said->hosts, host) > 0; });
    };
    return !said.empty() && std::ranges::all_of(said, has_all);
  });
}

bool Nodes::stayed(const std::string& host, const Period& period) const {
  return stayed_together({host}, period);
}

}  // namespace audit
