#include "web/api/long_poll.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/control/events.hpp"

namespace serene {
namespace {

Duration take_wait(Command& command) {
  const auto given = command.arguments.extract("wait");
  if (!given) return 0s;
  const auto wait = parse_duration(given.mapped() + "s");
  if (!wait) {
    throw Failure{ErrorCode::usage,
                  fmt::format("\"{}\" will not do for wait; write a number of seconds, such as 30",
                              given.mapped())};
  }
  return std::min(*wait, LongPoll::longest_wait);
}

bool is_empty(const Reply& reply) {
  return reply.rows.empty() && !reply.error;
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

Reply LongPoll::read(const Execute& execute, Command command) {
  const auto wait = take_wait(command);
  const auto deadline = std::chrono::steady_clock::now() + wait;
  auto reply = execute(command);
  if (!is_empty(reply) || wait == 0s) return reply;
  const Waiter waiter{*this};
  while (is_empty(reply) && pause_before(deadline)) reply = execute(command);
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
