#pragma once

#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <mutex>

namespace serene {

// The sockets of the connections that have sent no trusted request. When there are too many, the
// one that has gone longest without a request is hung up on, so slow clients cannot shut others
// out.
class Strangers {
 public:
  static constexpr std::size_t most = 256;

  // Call it for a new connection, and again for each request that is not trusted.
  void note(int socket) {
    const std::scoped_lock lock{mutex_};
    std::erase(sockets_, socket);
    sockets_.push_back(socket);
    if (sockets_.size() <= most) return;
    shutdown(sockets_.front(), SHUT_RDWR);
    sockets_.pop_front();
  }

  // Call it before the socket is closed, at the latest.
  void forget(int socket) {
    const std::scoped_lock lock{mutex_};
    std::erase(sockets_, socket);
  }

 private:
  std::mutex mutex_;
  std::deque<int> sockets_;  // guarded by mutex_; the longest silent first
};

}  // namespace serene
