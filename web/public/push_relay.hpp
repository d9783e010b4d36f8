#pragma once

#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "messages/command.hpp"

namespace serene {

// Takes pushes to their feeds' nodes. A hub may drop a subscriber that is slow or fails, so a push
// whose shard is between nodes is accepted all the same, and passed on later.
class PushRelay {
 public:
  explicit PushRelay(Execute execute) : execute_{std::move(execute)} {}
  ~PushRelay() {
    for (auto& [shard, lane] : lanes_) lane.thread.request_stop();
  }

  // False only if the token is known to be of no lease. It waits a moment at most.
  bool pass_on(const std::string& token);

 private:
  struct Push {
    std::promise<bool> known;
    std::shared_future<bool> answer = known.get_future();
  };

  // The pushes for one shard, which hold up no other's. It has a thread while it has any.
  struct Lane {
    std::map<std::string, Push> waiting;  // by token
    bool running = false;
    std::jthread thread;
  };

  void run(const std::stop_token& stop, Lane& lane);
  bool deliver(const std::stop_token& stop, const std::string& token);

  Execute execute_;
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;  // last, because their threads use the rest
};

}  // namespace serene
