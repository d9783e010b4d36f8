#include "tests/audit/web.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

namespace audit {
namespace {

std::string form_decoded(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto digits = text.substr(index + 1, 2);
    unsigned char byte = 0;
    if (text[index] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      result += static_cast<char>(byte);
      index += 2;
    } else {
      result += text[index] == '+' ? ' ' : text[index];
    }
  }
  return result;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

UrlParts split_url(std::string_view url) {
  const auto start = std::min(url.find("//"), url.size() - 2) + 2;
  const auto end = std::min(url.find_first_of("/?#", start), url.size());
  UrlParts parts{.origin = lower_case(url.substr(0, end)),
                 .authority = lower_case(url.substr(start, end - start)),
                 .target = without_fragment(std::string{url.substr(end)})};
  const auto past_ipv6 = parts.authority.starts_with('[') ? parts.authority.find(']') : 0;
  parts.host = parts.authority.substr(0, parts.authority.find(':', past_ipv6));
  if (parts.host.ends_with('.')) parts.host.pop_back();
  if (!parts.target.starts_with('/')) parts.target.insert(0, "/");
  parts.path = parts.target.substr(0, parts.target.find('?'));
  return parts;
}

std::string without_fragment(const std::string& url) {
  return url.substr(0, url.find('#'));
}

std::string redirect_target(const Request& request) {
  if (request.status / 100 != 3 || request.status == 304) return {};
  auto location = without_fragment(header(request.response_headers, "location"));
  if (location.empty() || location.find("://") != std::string::npos) return location;
  const auto base = split_url(request.url);
  if (location.starts_with("//")) return base.origin.substr(0, base.origin.find('/')) + location;
  if (location.starts_with('/')) return base.origin + location;
  return base.origin + base.path.substr(0, base.path.rfind('/') + 1) + location;
}

std::string header(const Headers& headers, const std::string& name) {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::map<std::string, std::string> read_form(std::string_view body) {
  std::map<std::string, std::string> fields;
  while (!body.empty()) {
    const auto field = body.substr(0, body.find('&'));
    body.remove_prefix(std::min(field.size() + 1, body.size()));
    if (const auto equals = field.find('='); equals != std::string_view::npos) {
      fields[form_decoded(field.substr(0, equals))] = form_decoded(field.substr(equals + 1));
    }
  }
  return fields;
}

std::optional<Seconds> retry_after(const Request& request) {
  const auto value = header(request.response_headers, "retry-after");
  if (value.empty()) return std::nullopt;
  if (value.find_first_not_of("0123456789") == std::string::npos) return std::stod(value);
  if (const auto date = read_date(value)) return *date - request.end;
  return std::nullopt;
}

std::optional<Seconds> read_date(const std::string& text) {
  for (const char* format : {"%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y %H:%M:%S GMT"}) {
    std::tm date{};
    if (strptime(text.c_str(), format, &date) != nullptr) {
      return static_cast<Seconds>(timegm(&date));
    }
  }
  return std::nullopt;
}

std::string rfc3339(Seconds time) {
  const auto whole = static_cast<std::time_t>(time);
  std::tm date{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&whole, &date))};
}

}  // namespace audit
