#include <spdlog/spdlog.h>

#include "actors/jobs/job_queue.hpp"
#include "actors/jobs/shard_clock.hpp"
#include "actors/jobs/shard_invariants.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Another node's clock may be behind ours, and word that a pause was lifted may be lost.
constexpr Duration shortest_closure = 1s;
constexpr Duration longest_closure = 10min;
// How many jobs start before the worker threads must show that they keep up.
constexpr std::size_t burst = 64;
// Jobs that fall due close together start together, since waking threads costs more than a 304.
constexpr Duration tick = 250ms;

class Scheduler : public TypedActor<Scheduler, SchedulerActor> {
 public:
  Scheduler(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::scheduler} {}

  void start() override {
    for (const Shard shard : all_shards()) on(StartShard{shard});
    in_background(keep_noting_times());
  }

  void on(const JobsScheduled& scheduled) {
    for (const auto& job : scheduled.jobs) queue_.add(job);
    start_what_is_due();
  }

  void on(StartShard started) {
    if (node().ownership.phase(started.shard) != Ownership::Phase::serving) return;
    check_invariants(node().store, started.shard);
    noted_.at(started.shard) = node().store.head(started.shard).version;
    const bool reading = queue_.is_reading();
    queue_.load(started.shard);
    if (!reading) read_on();
  }

  void on(StopShard stopped) {
    check_invariants(node().store, stopped.shard);
    queue_.drop(stopped.shard);
  }

  Nothing on(const HostResumed& resumed) {
    queue_.reopen(resumed.host);
    start_what_is_due();
    return {};
  }

  JobQueueReport on(DescribeJobQueue /*describe*/) { return queue_.report(now()); }

 private:
  Task<> keep_noting_times() {
    while (true) {
      co_await sleep(between_time_notes);
      for (const Shard shard : node().ownership.serving()) {
        auto version = node().store.head(shard).version;
        if (version == noted_.at(shard)) continue;
        note_the_time(node(), shard);
        ++version.sequence;  // by the note itself
        noted_.at(shard) = version;
      }
    }
  }

  void read_on() {
    queue_.read_on(now());
    alarm_.set(queue_.next_due());
    reading_alarm_.set(queue_.is_reading() ? now() : queue_.next_reading());
  }

  void start_what_is_due() {
    // Timers stand still while the machine is suspended.
    if (now() >= queue_.next_reading()) read_on();
    if (started_in_burst_ >= burst) return;
    if (queue_.next_due() <= now() && now() >= horizon_ + tick) horizon_ = now();
    if (queue_.next_due() > horizon_) return rest();
    if (held_up()) return alarm_.set(now() + node().environment.timing.check_every);
    for (auto& job : queue_.take_due(horizon_, burst)) {
      ++started_in_burst_;
      in_background(run(std::move(job)));
    }
    started_in_burst_ < burst ? rest() : in_background(start_next_burst());
  }

  // Any number of jobs may wait for publishers, but responses must not pile up for the CPU.
  Task<> start_next_burst() {
    std::ignore = co_await ask(AwaitCapacity{});
    started_in_burst_ = 0;
    start_what_is_due();
  }

  void rest() { alarm_.set(std::max(queue_.next_due(), horizon_ + tick)); }

  bool held_up() {
    const auto blocked_reason = node().blocked_reason();
    if (blocked_reason && !held_up_)
      spdlog::error("polling_paused reason={}", in_quotes(*blocked_reason));
    if (!blocked_reason && held_up_) spdlog::info("polling_resumed");
    held_up_ = blocked_reason.has_value();
    return held_up_;
  }

  Task<> run(ScheduledJob job) {
    const auto& ownership = node().ownership;
    const auto term = ownership.serving_since(job.shard);
    const auto result = co_await ask(RunJob{job});
    auto closed_until = result ? result->host_closed_until : std::nullopt;
    if (closed_until)
      closed_until = std::clamp(*closed_until, now() + shortest_closure, now() + longest_closure);
    queue_.finish(job, closed_until);
    const bool moved = ownership.phase(job.shard) != Ownership::Phase::serving ||
                       ownership.serving_since(job.shard) != term;
    // The request may have gone out, and may fail the actor again, so it waits as a failed poll
    // does. A job that met an outage of the node's own starts again as soon as that has ended.
    if (!result && !moved && !node().blocked_reason()) {
      start_what_is_due();
      co_await sleep(promised::first_backoff);
    }
    queue_.forget(job);
    start_what_is_due();
  }

  JobQueue queue_{node().store, node().settings()};
  Alarm alarm_{*this, [this] { start_what_is_due(); }};
  Alarm reading_alarm_{*this, [this] { read_on(); }};
  PerShard<Position> noted_;  // each shard's version when it last noted the time
  Time horizon_;              // what was due by then may start
  std::size_t started_in_burst_ = 0;
  bool held_up_ = false;
};

}  // namespace

SchedulerActor spawn_scheduler(const Spawner& spawner) {
  return spawner.spawn<Scheduler>();
}

}  // namespace serene
