#include "net/fetch/route_choice.hpp"

#include <gtest/gtest.h>

namespace serene {
namespace {

// Where the request leaves from and goes to, or the code of its refusal. Nothing is sent.
std::string route_of(const HttpRequest& request, std::initializer_list<const char*> found) {
  std::vector<IpAddress> addresses;
  for (const auto* text : found) addresses.push_back(IpAddress::parse(text).value());
  const auto route = choose_route(request, addresses, AddressGuard{{"127.0.0.0/8", "::1/128"}});
  if (!route) return std::string{name_of(route.error().code)};
  return (route->source ? route->source->text() : "any") + " to " +
         route->destinations.at(0).text();
}

TEST(RouteChoice, P17_TheIpv6AddressServesAHostThatHasNoOther) {
  HttpRequest request{.url = Url::parse("https://a.test/").value(), .bind = "127.0.0.2"};
  EXPECT_EQ(route_of(request, {"::1"}), "connect");
  request.ipv6_bind = "2001:db8::2";
  EXPECT_EQ(route_of(request, {"::1"}), "2001:db8::2 to ::1");
  EXPECT_EQ(route_of(request, {"::1", "127.0.0.1"}), "127.0.0.2 to 127.0.0.1");
}

TEST(RouteChoice, ASecretTravelsUnencryptedOnlyToAListedNetwork) {
  const auto* public_address = "1.2.3.4";
  HttpRequest request{.url = Url::parse("http://a.test/").value(), .confidential = true};
  EXPECT_EQ(route_of(request, {public_address}), "blocked_address");
  EXPECT_EQ(route_of(request, {public_address, "127.0.0.1"}), "any to 127.0.0.1");
  request.url = Url::parse("https://a.test/").value();
  EXPECT_EQ(route_of(request, {public_address}), "any to 1.2.3.4");
}

}  // namespace
}  // namespace serene
