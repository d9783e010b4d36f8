#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/audit/periods.hpp"

namespace audit {

// Host names and host groups.
using Hosts = std::set<std::string>;

// What one node said, and for how long.
struct Statement {
  Period period;
  const Readiness* said = nullptr;

  bool unready() const { return said->state == "not ready" || log_full(); }
  bool log_full() const { return said->state == "log full"; }
  bool covers(const Hosts& hosts) const;
};

// Which node had which hosts over time, and whether it said that it was ready.
class Nodes {
 public:
  // The rows must be in order of time, and outlive this.
  explicit Nodes(const std::vector<Readiness>& rows);

  const std::map<std::string, std::vector<Statement>>& statements() const { return by_node_; }

  // When a node that had one of the hosts said that it was not ready.
  Periods unready(const Hosts& hosts) const;
  // When one of the hosts was served without its newest copies, from each claim on.
  Periods given_up(const Hosts& hosts) const;
  // When a node began to serve the host.
  std::vector<Seconds> takeovers(const std::string& host) const;
  // Whether the node had one of the hosts at some time in the period.
  bool had(const std::string& node, const Hosts& hosts, const Period& period) const;
  // Whether the node, and no other, had the host whenever it spoke in the period.
  bool kept(const std::string& node, const std::string& host, const Period& period) const;
  // Whether a node that had the host at the start of the period did not have it throughout.
  bool left(const std::string& host, const Period& period) const;
  // Whether one node had all the hosts for the whole period.
  bool stayed_together(const Hosts& hosts, const Period& period) const;
  // Whether one node had the host for the whole period.
  bool stayed(const std::string& host, const Period& period) const;

 private:
  bool passed_while_unready(const Statement& giver, const Statement& taker) const;

  std::map<std::string, std::vector<Statement>> by_node_;
  std::map<std::string, Periods> given_up_;  // by host
};

}  // namespace audit
