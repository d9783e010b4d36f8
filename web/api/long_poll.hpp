#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "messages/commands/table.hpp"

namespace serene {

// Holds requests for events until there is one to give.
class LongPoll {
 public:
  // Each waiter has one of the server's connections, and the rest of the API needs some too.
  static constexpr std::size_t most_waiters = 64;
  static constexpr Duration longest_wait = 60s;

  // Runs an "events" command until it gives rows or an error, or its "wait" is over.
  Reply<Json> read(const Execute& execute, const CommandSpec& events, Arguments arguments);

  // Ends every wait, now and from now on.
  void stop();

 private:
  class Waiter;

  // False if the wait is over.
  bool pause_before(std::chrono::steady_clock::time_point deadline);

  std::mutex mutex_;
  std::condition_variable stopping_;
  bool stopped_ = false;
  std::size_t waiters_ = 0;
};

}  // namespace serene
