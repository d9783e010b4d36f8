#pragma once

#include "actors/runtime/coroutines.hpp"

namespace serene {

// Lets one of an actor's coroutines at a time, or a few, into a stretch of code that waits.
class Lock {
  struct Release {
    void operator()(Lock* lock) const { lock->release(); }
  };

 public:
  using Held = std::unique_ptr<Lock, Release>;

  explicit Lock(Coroutines& actor, std::size_t places = 1) : actor_{actor}, free_{places} {}

  bool is_free() const { return free_ > 0; }

  // They get it in the order in which they ask, unless one is urgent.
  Future<Held> acquire(bool urgent = false) {
    const Promise<Held> turn{actor_};
    if (is_free()) {
      --free_;
      turn.set(Held{this});
    } else {
      waiting_.insert(urgent ? waiting_.begin() : waiting_.end(), turn);
    }
    return turn.future();
  }

 private:
  void release() {
    if (waiting_.empty()) {
      ++free_;
      return;
    }
    const auto next = std::move(waiting_.front());
    waiting_.pop_front();
    next.set(Held{this});
  }

  Coroutines& actor_;
  std::size_t free_;
  std::list<Promise<Held>> waiting_;
};

}  // namespace serene
