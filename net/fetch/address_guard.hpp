#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/ip_address.hpp"

namespace serene {

// Decides which addresses the bot may connect to (R15): public ones, and the listed networks.
class AddressGuard {
 public:
  // Throws Failure (bad_config) for anything that is not a network.
  explicit AddressGuard(const std::vector<std::string>& allow_networks = {});

  // Takes an IPv4 or IPv6 address without brackets, and refuses anything else.
  bool allows(std::string_view address) const;
  bool allows(const IpAddress& address) const;
  // Whether it is in one of the listed networks.
  bool lists(const IpAddress& address) const;

 private:
  std::vector<Network> allowed_;
};

// Whether a socket can be bound to it here.
bool machine_has_address(const std::string& address);

}  // namespace serene
