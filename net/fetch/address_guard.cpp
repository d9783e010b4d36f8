#include "net/fetch/address_guard.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include "util/error.hpp"
#include "util/handles.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

Network network(std::string_view cidr) {
  if (const auto parsed = parse_network(cidr)) return *parsed;
  throw Failure{ErrorCode::bad_config,
                fmt::format("\"{}\" is not a network such as 10.0.0.0/8", printable(cidr))};
}

bool any_contains(const std::vector<Network>& networks, const IpAddress& address) {
  return std::ranges::any_of(networks, [&](const Network& one) { return one.contains(address); });
}

// From IANA's registries of special-purpose addresses.
bool is_special(const IpAddress& address) {
  static const auto global_unicast = network("2000::/3");
  static const std::vector<Network> special{
      network("0.0.0.0/8"),        // this network
      network("10.0.0.0/8"),       // private
      network("100.64.0.0/10"),    // carrier-grade NAT
      network("127.0.0.0/8"),      // loopback
      network("169.254.0.0/16"),   // link-local
      network("172.16.0.0/12"),    // private
      network("192.0.0.0/24"),     // protocol assignments
      network("192.0.2.0/24"),     // documentation
      network("192.88.99.0/24"),   // 6to4 relays
      network("192.168.0.0/16"),   // private
      network("198.18.0.0/15"),    // benchmarking
      network("198.51.100.0/24"),  // documentation
      network("203.0.113.0/24"),   // documentation
      network("224.0.0.0/4"),      // multicast
      network("240.0.0.0/4"),      // reserved, and broadcast
      network("2001::/23"),        // protocol assignments, Teredo among them
      network("2001:db8::/32"),    // documentation
      network("3fff::/20"),        // documentation
  };
  return (!address.is_v4() && !global_unicast.contains(address)) || any_contains(special, address);
}

// The IPv4 address that a gateway would forward to, else the address itself.
IpAddress final_destination(const IpAddress& address) {
  static const auto nat64 = network("64:ff9b::/96");
  static const auto six_to_four = network("2002::/16");
  if (nat64.contains(address)) return IpAddress::from_v4_bytes(&address.bytes[12]);
  if (six_to_four.contains(address)) return IpAddress::from_v4_bytes(&address.bytes[2]);
  return address;
}

}  // namespace

AddressGuard::AddressGuard(const std::vector<std::string>& allow_networks) {
  for (const auto& cidr : allow_networks) allowed_.push_back(network(cidr));
}

bool AddressGuard::allows(std::string_view address) const {
  const auto parsed = IpAddress::parse(address);
  return parsed && allows(*parsed);
}

bool AddressGuard::allows(const IpAddress& address) const {
  return lists(address) || !is_special(final_destination(address));
}

bool AddressGuard::lists(const IpAddress& address) const {
  return any_contains(allowed_, address);
}

bool machine_has_address(const std::string& address) {
  const auto parsed = IpAddress::parse(address);
  if (!parsed) return false;
  const Descriptor probe{socket(parsed->family(), SOCK_STREAM | SOCK_CLOEXEC, 0)};
  return probe.valid() && parsed->bind_as_source(probe.get());
}

}  // namespace serene
