#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// Finds out whether etcd takes writes, since under its NOSPACE alarm every check still succeeds. It
// also compacts etcd's history, which otherwise leads to that alarm.
class EtcdUpkeep {
 public:
  explicit EtcdUpkeep(Actor& cluster) : self_{cluster}, node_{cluster.node()} {}

  // Call it after each check that succeeds.
  void run();
  // Has the next `run` find out at once.
  void note_failed_write() { write_failed_ = true; }

 private:
  Task<> try_a_write();
  Task<> compact(std::int64_t revision);

  Actor& self_;
  Context& node_;
  bool write_failed_ = false;
  bool probing_ = false;
  bool probe_failed_ = false;
  bool compaction_failed_ = false;
  Time next_probe_;
  std::int64_t compacted_to_ = 0;
};

}  // namespace serene
