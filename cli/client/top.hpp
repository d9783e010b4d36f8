#pragma once

#include <string>

#include "cli/output/console.hpp"
#include "messages/command.hpp"
#include "messages/json.hpp"

namespace serene {

// The cluster's counters at one moment.
struct Sample {
  std::chrono::steady_clock::time_point taken_at;
  Json stats;
  Json actors;
  std::vector<std::string> warnings;
};

// Rates between two samples, with the gauges of the later one.
Json activity(const Sample& before, const Sample& after);

// Live on a terminal until q or Ctrl-C. Elsewhere, and as JSON, it prints one second's activity.
void run_top(const Execute& execute, const Console& console);

}  // namespace serene
