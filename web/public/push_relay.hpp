#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "messages/command.hpp"

namespace serene {

// Takes pushes to their feeds' nodes. A hub may drop a subscriber that is slow or fails, so a push
// whose shard is between nodes is accepted all the same, and passed on later.
class PushRelay {
 public:
  explicit PushRelay(Execute execute);

  // False only if the token is known to be of no lease. It waits a moment at most.
  bool pass_on(const std::string& token);

 private:
  struct Push {
    std::string token;
    std::shared_ptr<std::promise<bool>> known;
    unsigned tries_left = 0;
  };

  void run(const std::stop_token& stop);

  Execute execute_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Push> waiting_;
  std::jthread thread_;  // last, because it uses the rest
};

}  // namespace serene
