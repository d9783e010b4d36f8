#include "actors/runtime/coroutines.hpp"

namespace serene {

void Coroutines::in_background(Task<> task) {
  const auto place = running_.emplace(running_.end());
  place->emplace(watch(std::move(task), place));
}

Task<> Coroutines::watch(Task<> task, Tasks::iterator place) {
  try {
    co_await task;
  } catch (...) {
    thrown_ = std::current_exception();
  }
  ended_.splice(ended_.end(), running_, place);
}

void Coroutines::resume_ready() {
  for (ended_.clear(); !thrown_ && !ready_.empty(); ended_.clear()) {
    const auto waiter = std::move(ready_.front());
    ready_.pop_front();
    if (const auto frame = std::exchange(waiter->frame, {})) frame.resume();
  }
  if (thrown_) std::rethrow_exception(thrown_);
}

void Coroutines::destroy_all() {
  running_.clear();
  ended_.clear();
  // A waiter that is dropped may release a lock, and so make another ready.
  while (!ready_.empty()) std::exchange(ready_, {}).clear();
}

Task<> when_all(Coroutines& actor, std::vector<Task<>> tasks) {
  if (tasks.empty()) co_return;
  const Promise<std::exception_ptr> ended{actor};
  auto running = tasks.size();
  const auto watch = [&](Task<> task) -> Task<> {
    try {
      co_await task;
    } catch (...) {
      ended.set(std::current_exception());
    }
    if (--running == 0) ended.set(nullptr);
  };
  std::vector<Task<>> watches;
  watches.reserve(tasks.size());
  for (auto& task : tasks) watches.push_back(watch(std::move(task)));
  if (const auto thrown = co_await ended.future()) std::rethrow_exception(thrown);
}

}  // namespace serene
