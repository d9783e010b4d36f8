#pragma once

#include <map>
#include <string>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// A WebSub hub. It verifies each request by calling back, and pushes while a lease lasts. Some
// pushes come late or twice, or never.
class Hub {
 public:
  Hub(World& world, Cluster& cluster, Publishers& publishers);

 private:
  struct Lease {
    std::string topic;
    Time ends;
  };

  Answer answer(const audit::Request& request);
  void verify(const std::string& mode, const std::string& topic, const std::string& token);
  void publish(const std::string& feed);
  void push(const std::string& feed, const std::string& token);

  World& world_;
  Cluster& cluster_;
  std::map<std::string, Lease> leases_;  // by the token in the callback's URL
};

}  // namespace serene::simulation
