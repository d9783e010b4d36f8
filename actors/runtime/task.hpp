#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <source_location>
#include <utility>
#include <vector>

#include "util/error.hpp"

namespace serene {

// Tests set this, to end an actor at each of its waits.
inline void (*on_wait)(std::source_location) = nullptr;

template <class T>
struct TaskValue {
  void return_value(T result) { value = std::make_unique<T>(std::move(result)); }
  T take() { return std::move(*value); }
  std::unique_ptr<T> value;  // so that it takes no room during the wait
};

template <>
struct TaskValue<void> {
  void return_void() {}
  void take() {}
};

// A coroutine of an actor. It starts when it is called, so several may be under way before the
// first is awaited. Destroying the Task destroys it wherever it waits, and nothing else cancels
// one. So what it takes by reference must outlast the Task.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct Frame;
  using promise_type = Frame;  // the language's name for it
  using Handle = std::coroutine_handle<Frame>;

  struct ToCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle ended) noexcept { return ended.promise().caller; }
  };

  struct Frame : TaskValue<T> {
    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    ToCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { thrown = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr thrown;
  };

  Task(Task&& other) noexcept : frame_{std::exchange(other.frame_, {})} {}
  ~Task() {
    if (frame_) frame_.destroy();
  }

  bool await_ready() const { return frame_.done(); }
  void await_suspend(std::coroutine_handle<> caller,
                     std::source_location where = std::source_location::current()) {
    frame_.promise().caller = caller;
    if (on_wait != nullptr) on_wait(where);
  }
  T await_resume() {
    if (frame_.promise().thrown) std::rethrow_exception(frame_.promise().thrown);
    return frame_.promise().take();
  }

 private:
  explicit Task(Handle frame) : frame_{frame} {}

  Handle frame_;
};

template <class T>
concept Awaitable = requires(T wait) { wait.await_resume(); };

template <Awaitable T>
using Awaited = decltype(std::declval<T>().await_resume());

// The results of waits that are all under way, in their order.
template <Awaitable T>
Task<std::vector<Awaited<T>>> when_all(std::vector<T> waits) {
  std::vector<Awaited<T>> results;
  results.reserve(waits.size());
  for (auto& wait : waits) results.push_back(co_await wait);
  co_return results;
}

// What the task gives, or the error of the Failure that it throws.
template <class T>
Task<Result<T>> result_of(Task<T> task) {
  try {
    co_return co_await task;
  } catch (const Failure& failure) {
    co_return fail(failure.error());
  }
}

}  // namespace serene
