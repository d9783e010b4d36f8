#pragma once

#include <array>
#include <vector>

#include "tests/simulation/consumer.hpp"
#include "tests/simulation/faults.hpp"

namespace serene::simulation {

// What takes away every copy of a shard for a time, and the mistakes that people make at a start.
// Each is a script, which has the cluster to itself. Every disk comes back in the end.
class Disasters {
 public:
  Disasters(World& world, Cluster& cluster, Faults& faults, Consumer& consumer);

 private:
  void begin(const Action& ended);
  void two_nodes_stay_away();
  void all_nodes_go_down();
  void volumes_come_late();
  void etcd_is_emptied();
  void configuration_is_mistyped();
  void second_cluster_is_founded();
  void one_clock_is_wrong();
  void clocks_are_not_set();

  // These add a step to the script, at its present end.
  void then(Action step);
  void wait(Duration length) { script_length_ += length; }
  void take_down(
      std::size_t node, Duration length, const Action& meanwhile = [] {}, bool may_reboot = true);
  void restart_all(bool may_reboot, const Action& meanwhile);
  void note(const char* kind, std::size_t node, Duration length);

  void empty_etcd(Duration until_founded);
  Duration long_absence();

  World& world_;
  Cluster& cluster_;
  Faults& faults_;
  Dice& dice_ = world_.dice;
  std::array<std::size_t, node_count> nodes_{};  // in a new order for each script
  Duration script_length_{};
  int begun_ = 0;
};

}  // namespace serene::simulation
