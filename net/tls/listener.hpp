#pragma once

#include <functional>
#include <list>
#include <thread>

#include "net/fetch/poller.hpp"
#include "net/tls/connection.hpp"
#include "util/log_throttle.hpp"

namespace serene {

// Accepts connections and makes their handshakes on a thread of its own, which sleeps while they
// wait. A client is dropped if it has not proved itself within `handshake_time`.
class TlsListener {
 public:
  using Admit = std::function<void(TlsConnection)>;

  // `socket` must be listening. `admit` is called on the listener's thread.
  TlsListener(Descriptor socket, TlsIdentity identity, Admit admit);

 private:
  using Steady = std::chrono::steady_clock;

  struct Pending {
    Descriptor socket;
    Steady::time_point deadline;
    std::optional<TlsSession> session;  // from its first byte on, so that silence costs nothing
  };

  void run(const std::stop_token& stop);
  std::optional<Duration> time_to_next_deadline() const;
  void accept_one();
  void continue_handshake(int socket);
  void watch(int socket, bool read, bool write);
  void drop(std::list<Pending>::iterator client);
  void log_failure(std::string_view reason);

  LogThrottle failure_log_;
  Descriptor socket_;
  TlsIdentity identity_;
  Admit admit_;
  Poller poller_;
  std::list<Pending> pending_;  // oldest first
  std::optional<Steady::time_point> paused_until_;
  std::jthread thread_;
};

}  // namespace serene
