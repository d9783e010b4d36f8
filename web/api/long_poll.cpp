#include "web/api/long_poll.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "messages/commands/events.hpp"

namespace serene {
namespace {

using Steady = std::chrono::steady_clock;

// How long the watcher waits at the nodes at a time, which a node that is stopping waits out too.
constexpr Duration watch_timeout = 2s;
// Changes that follow each other closely wake the waiters once.
constexpr Duration shortest_watch = 100ms;
constexpr Duration hang_up_check = 500ms;
// Shards that were out of reach may come back with events.
constexpr Duration retry_incomplete = 1s;

Duration take_wait(Arguments& arguments) {
  const auto given = arguments.extract("wait");
  if (!given) return 0s;
  const auto wait = parse_duration(given.mapped() + "s");
  if (!wait) {
    throw Failure{
        ErrorCode::usage,
        fmt::format(
            "\"{}\" will not do as the value of \"wait\"; write a number of seconds, such as 30",
            given.mapped())};
  }
  return std::min(*wait, LongPoll::longest_wait);
}

}  // namespace

class LongPoll::Waiter {
 public:
  explicit Waiter(LongPoll& long_poll) : long_poll_{long_poll} {
    const std::scoped_lock lock{long_poll_.mutex_};
    if (long_poll_.waiters_ == most_waiters) {
      throw Failure{
          {ErrorCode::rate_limited,
           fmt::format(
               "{} requests already wait for events on this node; ask another, or without wait",
               most_waiters),
           time_now() + 1s}};
    }
    if (++long_poll_.waiters_ == 1) long_poll_.wake_.notify_all();
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    const std::scoped_lock lock{long_poll_.mutex_};
    --long_poll_.waiters_;
  }

 private:
  LongPoll& long_poll_;
};

LongPoll::LongPoll(Execute execute)
    : execute_{std::move(execute)},
      watcher_{[this](const std::stop_token& stop) { watch_logs(stop); }} {}

Reply<Json> LongPoll::read(Arguments arguments, const ReadPage& read_page,
                           const std::function<bool()>& client_has_left) {
  const auto deadline = Steady::now() + take_wait(arguments);
  std::optional<Waiter> waiter;
  while (true) {
    // Noted before the read, so that an event just after it is not missed.
    const auto seen = changes();
    auto reply = read_page(arguments);
    if (!reply.rows.empty() || Steady::now() >= deadline) return reply;
    // It need not pass again over the events that it may not read.
    if (!reply.cursor.empty()) arguments["after"] = reply.cursor;
    if (!waiter) waiter.emplace(*this);
    const auto until =
        reply.warnings.empty() ? deadline : std::min(deadline, Steady::now() + retry_incomplete);
    if (!wait_for_change(seen, until, client_has_left)) return reply;
  }
}

std::uint64_t LongPoll::changes() {
  const std::scoped_lock lock{mutex_};
  return changes_;
}

bool LongPoll::wait_for_change(std::uint64_t seen, Deadline until,
                               const std::function<bool()>& client_has_left) {
  std::unique_lock lock{mutex_};
  while (!stopped_ && !client_has_left()) {
    if (changes_ != seen || Steady::now() >= until) return true;
    wake_.wait_until(lock, std::min(until, Steady::now() + hang_up_check));
  }
  return false;
}

void LongPoll::watch_logs(const std::stop_token& stop) {
  AwaitEvents await{.timeout = watch_timeout};
  std::unique_lock lock{mutex_};
  while (wake_.wait(lock, stop, [this] { return waiters_ > 0; }) && !stop.stop_requested()) {
    lock.unlock();
    const auto not_before = Steady::now() + shortest_watch;
    const auto changed = attempt([&] { return run(execute_, await).rows; });
    lock.lock();
    if (changed && !changed->empty()) {
      await.known[changed->front().node] = changed->front().version;
      ++changes_;
      wake_.notify_all();
    }
    wake_.wait_until(lock, stop, not_before, [] { return false; });
  }
}

void LongPoll::stop() {
  const std::scoped_lock lock{mutex_};
  stopped_ = true;
  wake_.notify_all();
}

}  // namespace serene
