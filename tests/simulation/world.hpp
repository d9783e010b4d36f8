#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "messages/cluster_requests.hpp"
#include "model/settings.hpp"
#include "tests/audit/log.hpp"
#include "tests/simulation/simulation.hpp"
#include "tests/support/virtual_time.hpp"

namespace serene::simulation {

using Action = std::function<void()>;

constexpr std::size_t node_count = 3;

// How far behind a clock is that was never set: more than a run lasts.
constexpr Duration unset_clock = 400 * one_day;

// The standard fixes this engine's output but not its distributions', so they are not used.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t any() { return engine_(); }
  std::size_t below(std::size_t limit) { return any() % limit; }
  bool percent(std::size_t chance) { return below(100) < chance; }

  Duration between(Duration least, Duration most) {
    return least + Duration{below((most - least).count() + 1)};
  }

  auto& one_of(auto& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

inline audit::Seconds in_seconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

// What every part of a run shares.
struct World {
  World(const Scenario& chosen, std::uint64_t seed) : scenario{chosen}, dice{seed} {}

  Time now() const { return time.now(); }
  audit::Seconds stamp() const { return in_seconds(now().time_since_epoch()); }
  void after(Duration delay, Action action) { time.at(now() + delay, std::move(action)); }

  // At random intervals around `mean`, until the scenario's length is up.
  void now_and_then(Duration mean, const Action& action) {
    after(dice.between(mean / 20, 2 * mean), [this, mean, action] {
      if (ending()) return;
      action();
      now_and_then(mean, action);
    });
  }

  bool ending() const { return now() >= VirtualTime::start + scenario.length; }

  const Scenario scenario;
  VirtualTime time;
  Dice dice;
  EventSettings events;
  ReplicationLimits limits;
  Duration usual_interval{};
  Duration give_up_after{};
  Duration rebuild_after{};
  Duration slowest_sync{};
  bool has_api = false;
  audit::Log log;
  std::map<std::string, std::size_t> counts;
};

// What is wrong with a node's own machine just now.
struct Outages {
  bool network = false;  // its resolver or its route is dead
  bool gateway = false;  // it drops every packet, and nothing says so
  bool disk = false;     // its disk is full
  bool parser = false;   // its parsers have died, and no new one starts
  bool hidden = false;   // nothing reaches it but etcd, so nobody sees what it says
};

// One life of one node. Whatever reaches it from outside passes through `run`.
class Process {
 public:
  Process(World& world, std::size_t node) : world_{world}, node_{node} {}

  World& world() const { return world_; }
  std::size_t node() const { return node_; }
  bool alive() const { return alive_; }
  bool frozen() const { return frozen_; }
  bool running() const { return alive_ && !frozen_; }
  bool in_sight() const { return running() && !outages_.hidden; }
  Outages& outages() { return outages_; }

  // Now, or when it thaws, or never if it dies first.
  void run(Action action) {
    if (running()) return action();
    if (alive_) backlog_.push_back(std::move(action));
  }

  void after(Duration delay, Action action) {
    world_.after(delay, [this, action = std::move(action)]() mutable { run(std::move(action)); });
  }

  void at_death(Action action) { mourners_.push_back(std::move(action)); }

  void freeze() { frozen_ = true; }

  void thaw() {
    frozen_ = false;
    for (auto& action : std::exchange(backlog_, {})) run(std::move(action));
  }

  void die() {
    alive_ = false;
    backlog_.clear();
    for (const auto& action : std::exchange(mourners_, {})) action();
  }

 private:
  World& world_;
  std::size_t node_;
  bool alive_ = true;
  bool frozen_ = false;
  Outages outages_;
  std::vector<Action> backlog_;
  std::vector<Action> mourners_;
};

}  // namespace serene::simulation
