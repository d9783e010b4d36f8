#pragma once

#include <set>
#include <string>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// The reader application. It subscribes, previews, refreshes and unsubscribes, and reads and
// acknowledges events, except for one long absence.
class Consumer {
 public:
  Consumer(World& world, Cluster& cluster, std::vector<std::string> feeds);

  // Someone reads once under a mistyped name, and acknowledges nothing.
  void read_under_wrong_name();
  // Reads until the whole cluster has nothing more to give.
  void catch_up(const Action& then);

 private:
  void use_some_feed();
  void call(const std::string& name, const std::string& feed);
  void note_read(audit::Seconds at, const std::optional<TextReply>& page, bool stray);
  void read(const std::function<void(bool caught_up)>& then);

  World& world_;
  Cluster& cluster_;
  std::vector<std::string> feeds_;
  std::set<std::string> subscribed_;
  std::multiset<std::string> busy_;  // a feed for each call under way
  Time leaves_at_;
};

}  // namespace serene::simulation
