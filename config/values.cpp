#include "config/values.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "util/ip_address.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {

std::optional<std::uint64_t> parse_size(std::string_view text) {
  static const std::map<std::string, double> units{
      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"tb", 1e12},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double count = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  const auto unit = units.find(lower_case(trimmed({rest, text.end()})));
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  const double bytes = count * unit->second;
  if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::uint64_t>(bytes);
  return std::nullopt;
}

std::string spell_size(std::uint64_t bytes) {
  std::string_view unit = "B";
  for (const auto* larger : {"KB", "MB", "GB", "TB"}) {
    if (bytes % 1000 != 0) break;
    bytes /= 1000;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

std::optional<Endpoint> parse_endpoint(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::uint16_t port = 0;
  const auto [rest, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
  if (error != std::errc{} || rest != text.end() || port == 0) return std::nullopt;

  auto host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
    if (!is_ip_address(host)) return std::nullopt;
    return Endpoint{std::string{host}, port};
  }
  const bool numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  const auto name = parse_host_name(host);
  if (!name || (numeric && !is_ip_address(host))) return std::nullopt;
  return Endpoint{*name, port};
}

std::string to_text(const Endpoint& endpoint) {
  const bool ipv6 = endpoint.host.find(':') != std::string::npos;
  return fmt::format(fmt::runtime(ipv6 ? "[{}]:{}" : "{}:{}"), endpoint.host, endpoint.port);
}

std::optional<std::string> parse_host_name(std::string_view text) {
  if (text.find_first_of(":/?#") != std::string_view::npos) return std::nullopt;
  const auto url = Url::parse(fmt::format("http://{}/", text));
  return url ? std::optional{url->host()} : std::nullopt;
}

bool is_unspecified(std::string_view host) {
  return host.find_first_not_of("0.:") == std::string_view::npos;
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

}  // namespace serene
