#include "util/ip_address.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace serene {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr std::size_t v4_start = mapped_prefix.size();

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated{text};
  IpAddress address;
  if (in_addr v4{}; inet_pton(AF_INET, terminated.c_str(), &v4) == 1) return from_v4_bytes(&v4);
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

IpAddress IpAddress::of(const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    return from_v4_bytes(&reinterpret_cast<const sockaddr_in*>(&address)->sin_addr);
  }
  IpAddress v6;
  std::memcpy(v6.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(&address)->sin6_addr,
              v6.bytes.size());
  return v6;
}

IpAddress IpAddress::from_v4_bytes(const void* four_bytes) {
  IpAddress address;
  std::ranges::copy(mapped_prefix, address.bytes.begin());
  std::memcpy(&address.bytes[v4_start], four_bytes, sizeof(in_addr));
  return address;
}

bool IpAddress::is_v4() const {
  return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin());
}

int IpAddress::family() const {
  return is_v4() ? AF_INET : AF_INET6;
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(family(), &bytes[is_v4() ? v4_start : 0], buffer.data(), buffer.size());
  return buffer.data();
}

bool IpAddress::bind_as_source(int socket) const {
  // Leaving the port to connect() lets one port serve many destinations.
  const int on = 1;
  setsockopt(socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
  if (is_v4()) {
    sockaddr_in local{.sin_family = AF_INET};
    std::memcpy(&local.sin_addr, &bytes[v4_start], sizeof local.sin_addr);
    return bind(socket, reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0;
  }
  sockaddr_in6 local{.sin6_family = AF_INET6};
  std::memcpy(&local.sin6_addr, bytes.data(), bytes.size());
  return bind(socket, reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0;
}

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool Network::contains(const IpAddress& other) const {
  // Otherwise "::/0" would open every IPv4 address too.
  if (address.is_v4() != other.is_v4()) return false;
  const auto whole = prefix_bits / 8;
  const auto rest = prefix_bits % 8;
  if (!std::equal(other.bytes.begin(), other.bytes.begin() + whole, address.bytes.begin())) {
    return false;
  }
  return rest == 0 || (address.bytes[whole] ^ other.bytes[whole]) >> (8 - rest) == 0;
}

std::optional<Network> parse_network(std::string_view cidr) {
  const auto slash = cidr.find('/');
  const auto written = cidr.substr(0, slash);
  const auto address = IpAddress::parse(written);
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return Network{*address, 128};

  const unsigned width = written.find(':') == std::string_view::npos ? 32 : 128;
  const auto length = cidr.substr(slash + 1);
  unsigned bits = 0;
  const auto [end, error] = std::from_chars(length.begin(), length.end(), bits);
  if (error != std::errc{} || end != length.end() || bits > width) return std::nullopt;
  return Network{*address, 128 - width + bits};
}

bool is_network(std::string_view cidr) {
  return parse_network(cidr).has_value();
}

bool is_ip_address(std::string_view text) {
  return IpAddress::parse(text).has_value();
}

}  // namespace serene
