#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "messages/commands/table.hpp"

namespace serene {

// Holds requests for events until there is one to give. One thread waits at the nodes for their
// logs to change, on behalf of all requests, so an idle one costs no work.
class LongPoll {
 public:
  // Each waiter has one of the server's connections, and the rest of the API needs some too.
  static constexpr std::size_t most_waiters = 64;
  static constexpr Duration longest_wait = 60s;

  explicit LongPoll(Execute execute);

  using ReadPage = std::function<Reply<Json>(const Arguments&)>;

  // Reads until there are rows or a failure, the `wait` is over, or the client has left.
  Reply<Json> read(Arguments arguments, const ReadPage& read_page,
                   const std::function<bool()>& client_has_left);

  // Ends every wait, now and from now on.
  void stop();

 private:
  class Waiter;
  using Deadline = std::chrono::steady_clock::time_point;

  std::uint64_t changes();
  // False if there is no point in reading again.
  bool wait_for_change(std::uint64_t seen, Deadline until,
                       const std::function<bool()>& client_has_left);
  void watch_logs(const std::stop_token& stop);

  Execute execute_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool stopped_ = false;       // guarded by mutex_
  std::size_t waiters_ = 0;    // guarded by mutex_
  std::uint64_t changes_ = 0;  // guarded by mutex_; how often a log has been seen to change
  std::jthread watcher_;       // last, because it uses the rest
};

}  // namespace serene
