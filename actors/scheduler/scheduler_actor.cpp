#include <spdlog/spdlog.h>

#include "actors/scheduler/job_queue.hpp"
#include "actors/scheduler/shard_clock.hpp"
#include "actors/scheduler/shard_invariants.hpp"
#include "actors/scheduler/spawn.hpp"
#include "base/text.hpp"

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
    note_times_later();
  }

  void on(const JobsScheduled& scheduled) {
    for (const auto& job : scheduled.jobs) queue_.add(job);
    wake_what_is_due();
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

  void on(const HostResumed& resumed, const Respond<Nothing>& respond) {
    queue_.reopen(resumed.host);
    wake_what_is_due();
    respond(Nothing{});
  }

  void on(DescribeJobQueue /*describe*/, const Respond<JobQueueReport>& respond) {
    respond(queue_.report(now()));
  }

 private:
  void note_times_later() {
    after(between_time_notes, [this] {
      for (const Shard shard : node().ownership.serving()) {
        auto version = node().store.head(shard).version;
        if (version == noted_.at(shard)) continue;
        note_the_time(node(), shard);
        ++version.sequence;  // by the note itself
        noted_.at(shard) = version;
      }
      note_times_later();
    });
  }

  void read_on() {
    queue_.read_on(now());
    alarm_.set(queue_.next_due());
    reading_alarm_.set(queue_.is_reading() ? now() : queue_.next_reading());
  }

  void wake_what_is_due() {
    // Timers stand still while the machine is suspended.
    if (now() >= queue_.next_reading()) read_on();
    if (started_in_burst_ >= burst) return;
    if (queue_.next_due() <= now() && now() >= horizon_ + tick) horizon_ = now();
    if (queue_.next_due() > horizon_) return sleep();
    if (held_up()) return alarm_.set(now() + node().environment.timing.check_every);
    for (auto& job : queue_.take_due(horizon_, burst)) {
      ++started_in_burst_;
      wake(std::move(job));
    }
    if (started_in_burst_ < burst) return sleep();
    // Any number of jobs may wait for publishers, but responses must not pile up for the CPU.
    ask(Ping{}, [this](const Result<Nothing>& /*answer*/) {
      started_in_burst_ = 0;
      wake_what_is_due();
    });
  }

  void sleep() { alarm_.set(std::max(queue_.next_due(), horizon_ + tick)); }

  bool held_up() {
    const auto blocked_reason = node().blocked_reason();
    if (blocked_reason && !held_up_)
      spdlog::error("polling_paused reason={}", in_quotes(*blocked_reason));
    if (!blocked_reason && held_up_) spdlog::info("polling_resumed");
    held_up_ = blocked_reason.has_value();
    return held_up_;
  }

  void wake(ScheduledJob job) {
    const auto term = node().ownership.serving_since(job.shard);
    Wake wake{job};
    ask(std::move(wake), [this, job = std::move(job), term](const auto& woken) {
      const auto bounded = [&](Time until) {
        return std::clamp(until, now() + shortest_closure, now() + longest_closure);
      };
      const auto closed_until = woken ? woken->host_closed_until : std::nullopt;
      queue_.finish(job, closed_until ? std::optional{bounded(*closed_until)} : std::nullopt);
      const auto& ownership = node().ownership;
      const bool moved = ownership.phase(job.shard) != Ownership::Phase::serving ||
                         ownership.serving_since(job.shard) != term;
      // A job that met an outage of the node's own starts again as soon as that has ended.
      if (woken || moved || node().blocked_reason()) {
        queue_.forget(job);
      } else {
        retry_later(job);
      }
      wake_what_is_due();
    });
  }

  // The request may have gone out, and may fail the actor again, so it waits as a failed poll does.
  void retry_later(const ScheduledJob& job) {
    after(promised::first_backoff, [this, job] {
      queue_.forget(job);
      wake_what_is_due();
    });
  }

  JobQueue queue_{node().store, node().settings()};
  Alarm alarm_{*this, [this] { wake_what_is_due(); }};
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
