#pragma once

#include <set>

#include "cli/output/console.hpp"
#include "messages/command.hpp"
#include "model/event.hpp"

namespace serene {

// What `run` tells a person beside the news: how far it has come, and how it went.
class RunReport {
 public:
  RunReport(Execute execute, const Console& console)
      : execute_{std::move(execute)}, console_{console} {}

  // Gives true if the event deserves a line. The rest are only counted.
  bool take(const Event& event);

  // Call it often. It shows how many feeds are due, and sums up each time that none is left.
  void show_progress();

  // Lists the feeds that are failing, and gives their names.
  std::set<std::string> conclude();

 private:
  struct Counts {
    std::size_t news = 0;
    std::size_t earlier = 0;
    std::size_t images = 0;
    std::size_t icons = 0;
    std::set<std::string> feeds_with_earlier;
  };

  void sum_up();

  Execute execute_;
  const Console& console_;
  Counts counts_;  // since the last sum
  std::size_t earlier_taken_ = 0;
  std::chrono::steady_clock::time_point next_progress_ = std::chrono::steady_clock::now() + 2s;
  std::string last_progress_;
};

}  // namespace serene
