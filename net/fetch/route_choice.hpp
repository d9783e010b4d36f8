#pragma once

#include "net/fetch/address_guard.hpp"
#include "net/fetch/routes.hpp"
#include "net/fetch/transport.hpp"

namespace serene {

// Those of a host's addresses that a request may go to (R15), and where it leaves from (P17).
Result<Route> choose_route(const HttpRequest& request, const std::vector<IpAddress>& addresses,
                           const AddressGuard& guard);

}  // namespace serene
