#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "util/handles.hpp"
#include "util/time.hpp"

namespace serene {

// Waits for many sockets at once. Only `wake` may be called from another thread.
class Poller {
 public:
  enum class Owner : std::uint8_t { poller, curl, resolver, listener };

  struct Event {
    int socket;
    Owner owner;
    bool readable;  // or failed, which reading reveals
    bool writable;
  };

  Poller();

  // Wanting neither forgets the socket.
  void watch(int socket, Owner owner, bool read, bool write);

  // Gives a few events at a time, so that the caller's timers stay punctual under load.
  const std::vector<Event>& wait(std::optional<Duration> longest);
  void wake();

 private:
  Descriptor epoll_;
  Descriptor wakeup_;
  std::vector<Event> ready_;
};

}  // namespace serene
