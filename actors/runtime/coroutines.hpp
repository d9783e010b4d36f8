#pragma once

#include <list>
#include <memory>
#include <optional>

#include "actors/runtime/task.hpp"

namespace serene {

// Owns one actor's coroutines, and resumes them one at a time at the end of its turn.
class Coroutines {
 public:
  struct Waiter {
    std::coroutine_handle<> frame;
  };

  // Keeps a task that nobody awaits, until it ends or the actor does. If it throws, the actor
  // fails.
  void in_background(Task<> task);

  void make_ready(std::shared_ptr<Waiter> waiter) { ready_.push_back(std::move(waiter)); }

 protected:
  // Throws what a background task has thrown.
  void resume_ready();
  void destroy_all();

 private:
  using Tasks = std::list<std::optional<Task<>>>;

  Task<> watch(Task<> task, Tasks::iterator place);

  Tasks running_;
  Tasks ended_;
  std::list<std::shared_ptr<Waiter>> ready_;
  std::exception_ptr thrown_;
};

template <class T>
struct FutureState : Coroutines::Waiter {
  std::unique_ptr<T> value;
};

// A value to await, once. Dropping it is the way to do without.
template <class T>
class Future {
 public:
  explicit Future(std::shared_ptr<FutureState<T>> state) : state_{std::move(state)} {}
  Future(Future&&) noexcept = default;
  ~Future() {
    if (state_) state_->frame = {};
  }

  bool await_ready() const { return state_->value != nullptr; }
  void await_suspend(std::coroutine_handle<> frame,
                     std::source_location where = std::source_location::current()) {
    state_->frame = frame;
    if (on_wait != nullptr) on_wait(where);
  }
  T await_resume() { return std::move(*state_->value); }

 private:
  std::shared_ptr<FutureState<T>> state_;
};

// Gives a Future its value, in its actor's turn. Copies are one promise, and the first value
// counts.
template <class T>
class Promise {
 public:
  explicit Promise(Coroutines& actor) : actor_{&actor} {}

  Future<T> future() const { return Future<T>{state_}; }

  void set(T value) const {
    if (state_->value) return;
    state_->value = std::make_unique<T>(std::move(value));
    if (state_->frame) actor_->make_ready(state_);
  }

 private:
  Coroutines* actor_;
  std::shared_ptr<FutureState<T>> state_ = std::make_shared<FutureState<T>>();
};

// Until all have ended, or the first throws, which destroys the rest.
Task<> when_all(Coroutines& actor, std::vector<Task<>> tasks);

}  // namespace serene
