#include "net/ip_address.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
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

}  // namespace serene
