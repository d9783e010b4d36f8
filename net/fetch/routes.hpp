#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "net/fetch/expiring_cache.hpp"
#include "util/ip_address.hpp"

namespace serene {

// Where a request may connect to, all of it approved by the guard, and where from.
struct Route {
  std::vector<IpAddress> destinations;
  std::optional<IpAddress> source;
};

// Why this process cannot open a socket, if it cannot.
std::optional<std::string> lack_of_sockets();

// What this machine's own routing table allows. Only the kernel is asked, and nothing is sent.
// Safe to use from any thread.
class Routes {
 public:
  // The address family worth asking DNS for, which is AF_UNSPEC for both.
  int family_for(const std::optional<IpAddress>& source, Instant now);

  // After a connection has failed: what this machine lacks to make it, if anything. That is then
  // the outage, until `review` finds it mended.
  std::optional<std::string> diagnose(const Route& route, Instant now);
  void review(Instant now);
  std::optional<std::string> outage() const;

 private:
  int usable_family(Instant now);
  std::optional<std::string> fault_in(const Route& route, Instant now);

  mutable std::mutex mutex_;  // guards all that follows
  int family_ = AF_INET;
  bool has_had_ipv4_ = false;  // a default route, at any time
  bool has_had_ipv6_ = false;
  Instant partial_since_ = Instant::min();
  Instant family_expires_;
  std::optional<std::string> outage_;
  Route failed_route_;
};

}  // namespace serene
