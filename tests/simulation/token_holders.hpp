#pragma once

#include <map>
#include <string>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// An operator makes tokens of the HTTP API and revokes them, and their holders try them on any
// node.
class TokenHolders {
 public:
  TokenHolders(World& world, Cluster& cluster);

 private:
  void add();
  void remove(const std::string& name);
  void use();
  void note(audit::Seconds at, const char* what, const std::string& name,
            const std::optional<TextReply>& reply);

  World& world_;
  Cluster& cluster_;
  std::size_t asked_for_ = 0;
  std::vector<std::pair<std::string, std::string>> tokens_;  // each name with its text
};

}  // namespace serene::simulation
