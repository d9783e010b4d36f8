#include "tests/support/virtual_time.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <map>

namespace serene {
namespace {

// CAF gives its clock's zero a meaning of its own.
constexpr caf::actor_clock::time_point caf_start{1s};

struct TestingConfig : caf::actor_system_config {
  TestingConfig() { set("scheduler.policy", caf::atom("testing")); }
};

}  // namespace

struct VirtualTime::State {
  void set_clock(Time time) {
    now = std::max(now, time);
    scheduler.clock().current_time = caf_start + (now - start);
  }

  Time next_timer() {
    const auto& timers = scheduler.clock().schedule();
    if (timers.empty()) return end_of_time;
    return start + std::chrono::ceil<Duration>(timers.begin()->first - caf_start);
  }

  // Fires one action or timer, if one is due by the deadline.
  bool step(Time deadline) {
    const auto timer = next_timer();
    const auto action = actions.empty() ? end_of_time : actions.begin()->first;
    if (std::min(timer, action) > deadline) return false;
    set_clock(std::min(timer, action));
    if (action <= timer) {
      actions.extract(actions.begin()).mapped()();
    } else {
      scheduler.trigger_timeout();
    }
    return true;
  }

  void run_actors() {
    auto& jobs = scheduler.jobs;
    for (; !jobs.empty(); scheduler.run_once()) {
      if (!choose || jobs.size() == 1) continue;
      const auto next = jobs.begin() + static_cast<std::ptrdiff_t>(choose(jobs.size()));
      std::rotate(jobs.begin(), next, next + 1);
    }
  }

  TestingConfig config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  std::multimap<Time, std::function<void()>> actions;
  std::function<std::size_t(std::size_t)> choose;
  Time now = start;
};

VirtualTime::VirtualTime() : state_{std::make_unique<State>()} {
  state_->set_clock(start);
}

VirtualTime::~VirtualTime() {
  // A periodic timer would keep the system from ever stopping.
  do {
    state_->actions.clear();
    state_->scheduler.clock().cancel_all();
  } while (state_->scheduler.run() > 0);
}

Time VirtualTime::now() const {
  return state_->now;
}

caf::actor_system& VirtualTime::system() {
  return state_->system;
}

void VirtualTime::at(Time time, std::function<void()> action) {
  state_->actions.emplace(std::max(time, now()), std::move(action));
}

void VirtualTime::choose_turns(std::function<std::size_t(std::size_t)> choose) {
  state_->choose = std::move(choose);
}

void VirtualTime::run_for(Duration duration) {
  run_until([] { return false; }, duration);
}

bool VirtualTime::run_until(const std::function<bool()>& done, Duration limit) {
  const auto deadline = now() + limit;
  do {
    state_->run_actors();
    if (done()) return true;
  } while (state_->step(deadline));
  state_->set_clock(deadline);
  return done();
}

}  // namespace serene
