#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "tests/audit/audit.hpp"
#include "tests/support/waits.hpp"
#include "util/time.hpp"

// The real actors as three nodes in one thread, in virtual time, among publishers and faults that
// a seed decides. docs/guarantees.md says what is and is not simulated.
namespace serene::simulation {

struct Scenario {
  std::string name;
  Duration length{};
  int stretch = 1;  // how many times slower than in production the ownership protocol runs
  Duration min_interval{};
  Duration usual_interval{};
  Duration max_interval{};
  double most_excused = 0;  // the share of requests
  // Means:
  Duration between_faults{};
  Duration between_disasters{};
  Duration between_posts{};  // of one feed
  Duration between_moods{};  // of one site
  Duration between_calls{};
  Duration between_reads{};
  std::uint64_t budget_growth = 5;  // the percentage that the operator adds to the log at a reload
  Duration consumer_absence{};
  // If it is set, actors are ended at the waits that it lacks, and those are added to it.
  std::set<Wait>* ended_at = nullptr;
  bool writes_losses_off = false;  // only then
};

// Long enough for every wait that is promised.
inline const Scenario month{.name = "month",
                            .length = 30 * one_day,
                            .stretch = 120,
                            .min_interval = 15min,
                            .usual_interval = 30min,
                            .max_interval = 12h,
                            .most_excused = 0.01,
                            .between_faults = 24h,
                            .between_disasters = 15 * one_day,
                            .between_posts = 16h,
                            .between_moods = 3 * one_day,
                            .between_calls = 5h,
                            .between_reads = 2h,
                            .budget_growth = 30,
                            .consumer_absence = 8 * one_day};

// Production's timing, with hosts so busy and faults so frequent that they meet.
inline const Scenario storm{.name = "storm",
                            .length = 1h,
                            .stretch = 1,
                            .min_interval = 20s,
                            .usual_interval = 40s,
                            .max_interval = 1min,
                            .most_excused = 0.05,
                            .between_faults = 1min,
                            .between_disasters = 20min,
                            .between_posts = 4min,
                            .between_moods = 20min,
                            .between_calls = 1min,
                            .between_reads = 30s,
                            .consumer_absence = 10min};

struct Run {
  audit::Log log;
  std::map<std::string, std::size_t> counts;  // of faults, by kind
  // What ended the run: a node gave up, the nodes' insides disagreed, or the cluster did not
  // recover.
  std::optional<audit::Violation> failure;
};

// `narrate` prints the faults and the nodes' own logs, with virtual times, to standard error.
Run simulate(const Scenario& scenario, std::uint64_t seed, bool narrate = false);

class Cluster;
struct World;

// Gives the script a storm's cluster, which has no feeds and meets no faults but the script's own.
void run_script(std::uint64_t seed, const std::function<void(World&, Cluster&)>& script);

}  // namespace serene::simulation
