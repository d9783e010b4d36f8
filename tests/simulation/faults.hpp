#pragma once

#include <map>
#include <set>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// Decides what happens to the cluster and when, and logs it. Faults may overlap, but never so that
// both copies of a shard are destroyed.
class Faults {
 public:
  Faults(World& world, Cluster& cluster, Internet& internet);

  bool clear() const { return troubled_.empty() && !suspended_; }
  // May strike the host's node while it carries out a command that is about to be sent.
  void aim_at(const std::string& host);
  // May cut the links of the host's node, which is about to store something, and then crash it.
  bool aim_at_news(const std::string& host);
  // After each step: may interrupt a copy that is being sent or read just now, in a disaster too.
  void aim_at_copying();
  // Lets the cluster recover, and then calls `disaster`. No fault comes until that says that it has
  // ended.
  void make_way_for(const std::function<void(Action ended)>& disaster);
  // Kills the node's process as soon as no actor has mail, if it may be struck now.
  bool crash_next(std::size_t node);
  // Logs a fault that begins now.
  void note(const char* kind, std::size_t node, Duration length);
  // How long until every shard is sure to have two copies again.
  Duration time_to_recover() const;

 private:
  void before_send(std::size_t sender, const Url& url, Duration takes);
  void strike(std::size_t node);
  bool may_strike(std::size_t node) const;
  bool settled() const;
  void when_settled(const Action& then);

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
  void cut_links(std::size_t node, const std::vector<std::size_t>& peers, Duration length);
  void note_peers(const std::vector<std::size_t>& peers);
  void fail_actor(std::size_t node);
  void end_after(Duration length, std::size_t node, const Action& mend);
  Duration some_length();
  Duration time_without_standby(std::size_t node) const;
  void rotate_key();

  World& world_;
  Cluster& cluster_;
  std::set<std::size_t> troubled_;
  std::vector<std::pair<Time, std::size_t>> began_;  // each fault, with a node that it touched
  Time last_ended_ = world_.now();
  Time no_faults_until_;
  Time disk_full_until_;
  std::pair<Time, Time> etcd_trouble_;                        // the latest spell, from and until
  std::map<std::size_t, std::pair<Time, Time>> last_freeze_;  // likewise, by node
  bool has_backups_ = false;
  // For the next request, but not for the rush that ends a long standstill.
  Time lying_in_wait_until_;
  bool suspended_ = false;
  std::size_t parts_seen_ = 0;
  std::size_t carries_seen_ = 0;
};

}  // namespace serene::simulation
