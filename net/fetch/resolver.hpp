#pragma once

#include <ares.h>

#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/ip_address.hpp"
#include "net/fetch/expiring_cache.hpp"
#include "net/fetch/poller.hpp"

namespace serene {

// Names to addresses by the hosts file and DNS, without blocking or threads.
class Resolver {
 public:
  using Done = std::function<void(Result<std::vector<IpAddress>>)>;

  // With no name servers given, uses the system's.
  Resolver(Poller& poller, const std::vector<std::string>& name_servers);

  // May call `done` before it returns. Never calls it once the resolver is being destroyed.
  void resolve(const std::string& host, Done done);

  void handle(const Poller::Event& event);
  // Repeats or gives up unanswered queries. Call it a few times a second while `busy`.
  void check_timeouts();
  bool busy() const { return lookups_ > 0; }

 private:
  struct Answer {
    std::vector<IpAddress> addresses;
    Instant expires;
  };
  struct Lookup;

  static void on_answer(void* lookup, int status, int timeouts, ares_addrinfo* found);
  std::vector<IpAddress> remember(const std::string& host, const ares_addrinfo& found);

  ExpiringCache<Answer> answers_{4096, 5min};
  std::size_t lookups_ = 0;
  Owned<ares_channeldata, ares_destroy> channel_;
};

}  // namespace serene
