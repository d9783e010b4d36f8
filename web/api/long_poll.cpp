#include "web/api/long_poll.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace serene {
namespace {

constexpr Duration event_poll_interval = 250ms;

Duration take_wait(Arguments& arguments) {
  const auto given = arguments.extract("wait");
  if (!given) return 0s;
  const auto wait = parse_duration(given.mapped() + "s");
  if (!wait) {
    throw Failure{ErrorCode::usage,
                  fmt::format("\"{}\" will not do for wait; write a number of seconds, such as 30",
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
      throw Failure{{ErrorCode::rate_limited,
                     fmt::format("{} requests already wait for events on this node", most_waiters),
                     time_now() + 1s}};
    }
    ++long_poll_.waiters_;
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

Reply<Json> LongPoll::read(const Execute& execute, const CommandSpec& events, Arguments arguments) {
  const auto wait = take_wait(arguments);
  const auto deadline = std::chrono::steady_clock::now() + wait;
  auto reply = run(execute, events, arguments);
  if (!reply.rows.empty() || wait == 0s) return reply;
  const Waiter waiter{*this};
  while (reply.rows.empty() && pause_before(deadline)) reply = run(execute, events, arguments);
  return reply;
}

bool LongPoll::pause_before(std::chrono::steady_clock::time_point deadline) {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock{mutex_};
  return now < deadline &&
         !stopping_.wait_until(
             lock, std::min(now + event_poll_interval, deadline), [&] { return stopped_; });
}

void LongPoll::stop() {
  const std::scoped_lock lock{mutex_};
  stopped_ = true;
  stopping_.notify_all();
}

}  // namespace serene
