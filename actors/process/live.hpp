#pragma once

#include <ctime>
#include <future>
#include <random>

#include "actors/runtime/assembly.hpp"

// What a node needs to run in the real world instead of in a test's.
namespace serene {

// The machine's time at the start, advanced by a clock that cannot be set and counts suspension.
class SystemClock : public Clock {
 public:
  Time now() const override { return std::chrono::floor<Duration>(boot_ + since_boot()); }
  Time wall() const override {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now());
  }

 private:
  static std::chrono::nanoseconds since_boot() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  }

  std::chrono::system_clock::time_point boot_ = std::chrono::system_clock::now() - since_boot();
};

inline std::uint64_t random_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>{1, std::uint64_t{1} << 62}(random);
}

// Asks one of the node's actors from a thread that may block.
template <Message T>
Result<typename T::Answer> await(const Assembly& assembly, T request, Duration patience = one_day) {
  using Answer = Result<typename T::Answer>;
  auto promise = std::make_shared<std::promise<Answer>>();
  auto future = promise->get_future();
  assembly.ask(std::move(request), [promise = std::move(promise)](Answer answer) {
    promise->set_value(std::move(answer));
  });
  try {
    if (future.wait_for(patience) == std::future_status::ready) return future.get();
  } catch (const std::future_error&) {
    return fail(ErrorCode::unavailable, "the node is stopping");
  }
  return fail(ErrorCode::unavailable, "the node did not answer in time");
}

// Returns when the last of the node's actors has ended.
inline void halt_and_wait(Assembly& assembly) {
  // An actor that was in mid-turn may have started another.
  for (assembly.halt(); !assembly.node().census.empty(); assembly.halt())
    std::this_thread::sleep_for(5ms);
}

// The reply that stands for an answer or for the lack of one.
inline Reply reply_of(Result<Reply> answer) {
  auto reply = answer ? std::move(*answer) : Reply{.error = answer.error()};
  if (reply.error && reply.error->code == ErrorCode::out_of_reach)
    reply.error->code = ErrorCode::unavailable;
  return reply;
}

}  // namespace serene
