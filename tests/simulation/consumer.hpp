#pragma once

#include <map>
#include <memory>
#include <string>

#include "tests/simulation/cluster.hpp"

namespace serene::simulation {

// The part of the reader application that reads and acknowledges events, with one worker for each
// partition. It is away for one long time, and for several short ones.
class Consumer {
 public:
  Consumer(World& world, Cluster& cluster);

  void stay_away(Duration length);
  // Someone reads once under a mistyped name, and acknowledges nothing.
  void read_under_wrong_name();
  // Reads until the whole cluster has nothing more to give.
  void catch_up(const Action& then);

 private:
  using Done = std::function<void(bool caught_up)>;
  struct Round;

  void read(const Done& then);
  void take(const std::shared_ptr<Round>& round, const std::optional<TextReply>& page);
  void leave(Round& round, bool failed);

  World& world_;
  Cluster& cluster_;
  std::size_t workers_;
  std::map<std::string, std::string> private_feeds_;  // the URL for each name
  Time away_until_;
  bool has_acknowledged_ = false;  // until then, no event is kept for it
};

}  // namespace serene::simulation
