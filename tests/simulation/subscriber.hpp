#pragma once

#include <set>
#include <string>
#include <vector>

#include "tests/simulation/faults.hpp"

namespace serene::simulation {

// The part of the reader application that serves its users. It subscribes, imports, previews,
// refreshes, changes settings, lists entries and unsubscribes.
class Subscriber {
 public:
  Subscriber(World& world, Cluster& cluster, Faults& faults, Publishers& publishers);

  // A call is logged when it ends, and explains no request until then.
  bool is_idle() const { return busy_.empty(); }

 private:
  void use_some_feed();
  std::string name_of(const std::string& feed) const;
  TextCommand command_for(audit::Call& call);
  std::string import_line(audit::Call& call);
  void call(const std::string& name, const std::string& feed);
  void list_entries(const std::string& feed);

  World& world_;
  Cluster& cluster_;
  Faults& faults_;
  Publishers& publishers_;
  std::vector<std::string> feeds_;
  std::set<std::string> subscribed_;
  std::multiset<std::string> busy_;  // a feed for each call under way
};

}  // namespace serene::simulation
