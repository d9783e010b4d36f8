#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

// An IPv4 address is held in its IPv6-mapped form, so the two spellings are one address.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  // Takes no brackets, zone or shorthand such as "127.1".
  static std::optional<IpAddress> parse(std::string_view text);
  static IpAddress of(const sockaddr& address);
  static IpAddress from_v4_bytes(const void* four_bytes);

  bool is_v4() const;
  int family() const;
  std::string text() const;

  // Makes it the source of a socket of its family. On failure, errno says why.
  bool bind_as_source(int socket) const;

  bool operator==(const IpAddress&) const = default;
};

// "[::1]" gives "::1"; anything else is unchanged.
std::string_view without_brackets(std::string_view host);

struct Network {
  IpAddress address;
  unsigned prefix_bits = 0;  // of all 128, for IPv4 too

  bool contains(const IpAddress& other) const;
};

// Such as "10.0.0.0/8" or "fd00::/8". An address alone is a network of one.
std::optional<Network> parse_network(std::string_view cidr);
bool is_network(std::string_view cidr);
bool is_ip_address(std::string_view text);

}  // namespace serene
