#pragma once

#include <string>
#include <vector>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// Pauses and resumes hosts, one at a time, and paces them. Now and then it reloads the
// configuration, or has the consumer replay its events.
class Operator {
 public:
  Operator(World& world, Cluster& cluster, std::vector<std::string> hosts);

 private:
  void pause_some_host();
  void pace_some_host();
  void reload();
  void resume(const std::string& host, bool once_more);
  // Tells whether the command was acknowledged.
  void call(const std::string& name, const std::string& host,
            const std::function<void(bool)>& then);

  World& world_;
  Cluster& cluster_;
  std::vector<std::string> hosts_;
  bool busy_ = false;
};

}  // namespace serene::simulation
