#include "net/fetch/routes.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>

#include "util/handles.hpp"

namespace serene {
namespace {

constexpr Duration longest_partial_outage = 2min;
constexpr Duration between_partial_outages = 1h;

Descriptor datagram_socket(int family) {
  return Descriptor{socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
}

// Connecting a datagram socket only looks the route up. A route that refuses one network on purpose
// gives another error, and says nothing of the rest.
bool lacks_route(const IpAddress& destination, const std::optional<IpAddress>& source = {}) {
  const auto trial = datagram_socket(destination.family());
  if (!trial.valid()) return errno == EAFNOSUPPORT;
  if (source) source->bind_as_source(trial.get());
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(destination.text().c_str(), "9", &hints, &found) != 0) return false;
  const Owned<addrinfo, freeaddrinfo> address{found};
  return connect(trial.get(), address->ai_addr, address->ai_addrlen) != 0 &&
         (errno == ENETUNREACH || errno == EADDRNOTAVAIL);
}

// Only a default route leads to an address that is reserved for documentation.
bool has_default_route(std::string_view reserved_address) {
  return !lacks_route(IpAddress::parse(reserved_address).value());
}

}  // namespace

std::optional<std::string> lack_of_sockets() {
  if (const auto trial = datagram_socket(AF_INET); !trial.valid()) {
    return "this node cannot open a socket: " + system_message();
  }
  return std::nullopt;
}

int Routes::family_for(const std::optional<IpAddress>& source, Instant now) {
  const std::scoped_lock lock{mutex_};
  const int usable = usable_family(now);
  return source ? source->family() : usable;
}

int Routes::usable_family(Instant now) {
  if (now >= family_expires_ && !lack_of_sockets()) {
    family_expires_ = now + 5s;
    const bool ipv6 = has_default_route("2001:db8::");
    has_had_ipv6_ |= ipv6;
    // Most publishers have only IPv4, so its loss must be an outage and not a fault of theirs.
    has_had_ipv4_ |= has_default_route("192.0.2.0");
    family_ = has_had_ipv4_ ? AF_UNSPEC : AF_INET6;
    if (!ipv6) family_ = AF_INET;
  }
  return family_;
}

std::optional<std::string> Routes::fault_in(const Route& route, Instant now) {
  if (auto lack = lack_of_sockets()) return lack;
  const auto& [destinations, source] = route;
  if (source) {
    if (const auto trial = datagram_socket(source->family());
        !source->bind_as_source(trial.get())) {
      const auto cause = system_message();
      return fmt::format("this node cannot send from {}: {}", source->text(), cause);
    }
  }
  // A publisher that has only a family which this node does not use is no outage.
  const bool expected = source || (usable_family(now) != AF_INET6 &&
                                   std::ranges::any_of(destinations, &IpAddress::is_v4));
  const auto unreachable = [&](const IpAddress& each) { return lacks_route(each, route.source); };
  if (!expected || !std::ranges::all_of(destinations, unreachable)) return std::nullopt;
  // With no default route to lose, one network that is gone for good must not stop all the others.
  const bool v4 = destinations.front().is_v4();
  if (!(v4 ? has_had_ipv4_ : has_had_ipv6_)) {
    if (now > partial_since_ + between_partial_outages) partial_since_ = now;
    if (now > partial_since_ + longest_partial_outage) return std::nullopt;
  }
  return "this node has no route to " + destinations.front().text();
}

std::optional<std::string> Routes::diagnose(const Route& route, Instant now) {
  const std::scoped_lock lock{mutex_};
  auto fault = fault_in(route, now);
  if (fault) {
    outage_ = fault;
    failed_route_ = route;
  }
  return fault;
}

void Routes::review(Instant now) {
  const std::scoped_lock lock{mutex_};
  if (outage_) outage_ = fault_in(failed_route_, now);
}

std::optional<std::string> Routes::outage() const {
  const std::scoped_lock lock{mutex_};
  return outage_;
}

}  // namespace serene
