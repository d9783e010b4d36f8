#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/ip_address.hpp"

namespace serene {

struct Network {
  IpAddress address;
  unsigned prefix_bits = 0;  // of all 128, for IPv4 too

  bool contains(const IpAddress& other) const;
};

// Decides which addresses the bot may connect to (R15): public ones, and the listed networks.
class AddressGuard {
 public:
  // Throws Failure (bad_config) for anything that is not a network.
  explicit AddressGuard(const std::vector<std::string>& allow_networks = {});

  // Takes an IPv4 or IPv6 address without brackets, and refuses anything else.
  bool allows(std::string_view address) const;
  bool allows(const IpAddress& address) const;

 private:
  std::vector<Network> allowed_;
};

// Such as "10.0.0.0/8" or "fd00::/8". An address alone is a network of one.
bool is_network(std::string_view cidr);
bool is_ip_address(std::string_view text);

// Whether a socket can be bound to it here.
bool machine_has_address(const std::string& address);

}  // namespace serene
