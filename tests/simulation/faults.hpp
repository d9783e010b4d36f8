#pragma once

#include <set>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// Decides what happens to the cluster and when, and logs it. Faults may overlap, but never so that
// both copies of a shard are destroyed or given up for lost.
class Faults {
 public:
  Faults(World& world, Cluster& cluster, Internet& internet);

  bool clear() const { return troubled_.empty(); }

 private:
  void brew();
  void strike(std::size_t node);
  bool may_strike(std::size_t node) const;
  bool settled() const;

  enum class DiskFate : std::uint8_t { kept, wiped, restored };

  void crash(std::size_t node, Duration length, DiskFate fate);
  void restart(std::size_t node, Duration length);
  void drain(std::size_t node, Duration length);
  void freeze(std::size_t node, Duration length);
  void cut(const char* name, const char* kind, std::size_t node, Duration length,
           const std::function<void(int change)>& apply);
  // Of etcd as a whole. It counts as one node's turn.
  void etcd_fault(const char* name, const char* kind, std::size_t node, Duration length,
                  const std::function<void(int change)>& apply);
  void take_backups();
  void outage(const char* kind, bool Outages::* part, std::size_t node, Duration length);

  void begin(const char* name, std::size_t node);
  void note(const char* kind, std::size_t node, Duration length);
  void note_other_end(std::size_t node, Duration length);
  void end_after(Duration length, std::size_t node, const Action& mend);
  Duration some_length();
  Duration time_without_standby(std::size_t node) const;
  void rotate_key();

  World& world_;
  Cluster& cluster_;
  Internet& internet_;
  std::set<std::size_t> troubled_;
  std::array<Time, node_count> last_began_{};
  Time last_ended_ = world_.now();
  Time no_faults_until_;
  Time disk_full_until_;
  bool has_backups_ = false;
};

}  // namespace serene::simulation
