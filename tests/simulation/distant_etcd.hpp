#pragma once

#include "actors/runtime/environment.hpp"
#include "tests/simulation/world.hpp"
#include "tests/support/memory_coordinator.hpp"

namespace serene::simulation {

// etcd across a network. A cut may swallow a call, or only its answer. Now and then a write times
// out with no cut, though it has been made or is about to be.
class DistantEtcd final : public Coordinator {
 public:
  DistantEtcd(Process& process, MemoryEtcd& etcd, std::function<bool()> is_cut)
      : process_{process}, near_{etcd}, is_cut_{std::move(is_cut)} {}

  void read(Range range, Done<std::vector<Row>> done) override {
    call(std::move(done), [this, range](const auto& then) { near_.read(range, then); });
  }

  void write(Transaction transaction, Done<std::int64_t> done) override {
    auto& world = process_.world();
    if (!is_cut_() &&
        world.dice.below(transaction.erasures.size() + transaction.puts.size() > 1 ? 8 : 100) ==
            0) {
      ++world.counts["etcd's answers lost"];
      const auto retry = in_seconds(timeout + world.scenario.stretch * Timing{}.check_every / 2);
      world.log.lost_answers.push_back(
          {world.stamp(), world.stamp() + retry, std::to_string(process_.node())});
      world.after(world.dice.percent(70) ? latency() : world.dice.between(0ms, 5s),
                  [this, transaction] { near_.write(transaction, [](const auto& /*lost*/) {}); });
      return time_out(done);
    }
    call(std::move(done),
         [this, transaction](const auto& then) { near_.write(transaction, then); });
  }

  void announce(std::string key, std::string value, Duration lifetime, Done<void> done) override {
    call(std::move(done),
         [=, this](const auto& then) { near_.announce(key, value, lifetime, then); });
  }

  void compact(std::int64_t revision, Done<void> done) override {
    call(std::move(done), [=, this](const auto& then) { near_.compact(revision, then); });
  }

 private:
  static constexpr Duration timeout = 2s;

  Duration latency() const { return process_.world().dice.between(1ms, 8ms); }

  template <class T>
  void call(Done<T> done, auto operation) {
    auto& world = process_.world();
    world.after(latency(), [this, done = std::move(done), operation = std::move(operation)] {
      if (is_cut_()) return time_out(done);
      operation([&](Result<T> answer) {
        process_.after(latency(), [this, done, answer = std::move(answer)]() mutable {
          is_cut_() ? time_out(done) : done(std::move(answer));
        });
      });
    });
  }

  template <class T>
  void time_out(const Done<T>& done) {
    process_.after(timeout, [done] { done(fail(ErrorCode::unavailable, "etcd does not answer")); });
  }

  Process& process_;
  MemoryCoordinator near_;
  std::function<bool()> is_cut_;
};

}  // namespace serene::simulation
