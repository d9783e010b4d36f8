#include "net/fetch/route_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_destinations = 16;

}  // namespace

Result<Route> choose_route(const HttpRequest& request, const std::vector<IpAddress>& addresses,
                           const AddressGuard& guard) {
  Route route{.destinations = addresses, .source = IpAddress::parse(request.bind)};
  if (!request.bind.empty() && !route.source) {
    return fail(ErrorCode::unavailable, printable(request.bind) + " is no address to send from");
  }
  auto& usable = route.destinations;
  std::erase_if(usable, [&](const IpAddress& address) { return !guard.allows(address); });
  if (usable.empty()) {
    return fail(ErrorCode::blocked_address,
                fmt::format("{} is at {}, which is not a public address and not in allow_networks",
                            request.url.host(), addresses.front().text()));
  }
  if (request.confidential && !request.url.secure()) {
    std::erase_if(usable, [&](const IpAddress& address) { return !guard.lists(address); });
    if (usable.empty())
      return fail(ErrorCode::blocked_address,
                  "a private feed needs https, or a host in allow_networks");
  }
  if (!request.ipv6_bind.empty()) {
    if (std::ranges::any_of(usable, &IpAddress::is_v4)) {
      std::erase_if(usable, [](const IpAddress& address) { return !address.is_v4(); });
    } else {
      route.source = IpAddress::parse(request.ipv6_bind);
    }
  }
  if (route.source) {
    std::erase_if(usable, [&](const auto& one) { return one.is_v4() != route.source->is_v4(); });
    if (usable.empty()) {
      return fail(ErrorCode::connect,
                  fmt::format("{} has no public IPv{} address to reach from {}", request.url.host(),
                              route.source->is_v4() ? 4 : 6, request.bind));
    }
  }
  usable.resize(std::min(usable.size(), most_destinations));
  return route;
}

}  // namespace serene
