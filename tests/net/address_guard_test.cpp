#include "net/fetch/address_guard.hpp"

#include <gtest/gtest.h>

namespace serene {
namespace {

TEST(AddressGuard, R15_RefusesBothEndsOfEverySpecialRange) {
  const AddressGuard guard;
  // clang-format off
  for (const auto* address : {
      "0.0.0.0", "0.255.255.255", "10.0.0.0", "10.255.255.255", "100.64.0.0", "100.127.255.255",
      "127.0.0.0", "127.255.255.255", "169.254.0.0", "169.254.255.255", "172.16.0.0",
      "172.31.255.255", "192.0.0.0", "192.0.0.255", "192.0.2.0", "192.0.2.255", "192.88.99.0",
      "192.88.99.255", "192.168.0.0", "192.168.255.255", "198.18.0.0", "198.19.255.255",
      "198.51.100.0", "198.51.100.255", "203.0.113.0", "203.0.113.255", "224.0.0.0",
      "255.255.255.255", "::", "::1", "::8.8.8.8", "100::1", "64:ff9b:1::808:808", "2001::",
      "2001:1ff:ffff::", "2001:db8::", "2001:db8:ffff::", "3fff::", "3fff:fff::", "5f00::1",
      "fc00::", "fdff::", "fe80::1", "fec0::1", "ff02::1"}) {
    EXPECT_FALSE(guard.allows(address)) << address;
  }
  // clang-format on
}

TEST(AddressGuard, R15_AllowsTheNeighboursOfThoseRanges) {
  const AddressGuard guard;
  // clang-format off
  for (const auto* address : {
      "1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "126.255.255.255",
      "128.0.0.0", "169.253.255.255", "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.0.1.0",
      "192.0.3.0", "192.167.255.255", "192.169.0.0", "198.17.255.255", "198.20.0.0",
      "223.255.255.255", "2001:200::", "2001:db9::", "2a00::1", "3fff:1000::"}) {
    EXPECT_TRUE(guard.allows(address)) << address;
  }
  // clang-format on
}

TEST(AddressGuard, R15_JudgesTheIpv4AddressInsideMappedNat64And6to4Forms) {
  const AddressGuard guard;
  for (const auto* address : {"::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:c0a8:101::1"}) {
    EXPECT_FALSE(guard.allows(address)) << address;
  }
  for (const auto* address : {"::ffff:11.0.0.1", "64:ff9b::b00:1", "2002:b00:1::1"}) {
    EXPECT_TRUE(guard.allows(address)) << address;
  }
}

TEST(AddressGuard, R15_AllowNetworksOpensOnlyWhatItLists) {
  const AddressGuard guard{{"10.1.128.0/17", "127.0.0.2", "::/0"}};
  for (const auto* address : {"10.1.128.0", "::ffff:10.1.255.255", "127.0.0.2", "fd00::1"}) {
    EXPECT_TRUE(guard.allows(address)) << address;
  }
  for (const auto* address : {"10.1.127.255", "10.2.128.0", "127.0.0.3", "example.com", ""}) {
    EXPECT_FALSE(guard.allows(address)) << address;
  }
}

TEST(AddressGuard, TellsNetworksAndAddressesFromOtherText) {
  for (const auto* text : {"0.0.0.0/0", "10.0.0.0/32", "10.0.0.1", "fd00::/8", "::1/128"}) {
    EXPECT_TRUE(is_network(text)) << text;
  }
  for (const auto* text : {"", "/8", "10/8", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1",
                           "10.0.0.0/8x", "::/129", "[::1]"}) {
    EXPECT_FALSE(is_network(text)) << text;
  }
  EXPECT_TRUE(is_ip_address("::1"));
  EXPECT_FALSE(is_ip_address("10.0.0.0/8"));
}

TEST(AddressGuard, P17_KnowsWhichAddressesTheMachineHas) {
  EXPECT_TRUE(machine_has_address("127.0.0.9"));
  EXPECT_FALSE(machine_has_address("203.0.113.77"));
  EXPECT_FALSE(machine_has_address("localhost"));
}

}  // namespace
}  // namespace serene
