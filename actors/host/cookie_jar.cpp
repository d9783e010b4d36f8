#include "actors/host/cookie_jar.hpp"

#include <libpsl.h>

#include <algorithm>

#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_cookies = 20;
constexpr std::size_t longest_cookie = 4096;

bool is_within(std::string_view path, std::string_view folder) {
  return take(path, folder) && (path.empty() || path.starts_with('/') || folder.ends_with('/'));
}

}  // namespace

std::optional<CookieJar::Cookie> CookieJar::read(std::string_view line, const Url& url,
                                                 const HttpResponse& response) {
  auto pair = take_through(line, ";");
  if (!contains(pair, "=") || pair.size() > longest_cookie) return std::nullopt;
  Cookie cookie{std::string{trimmed(take_through(pair, "="))}, std::string{trimmed(pair)},
                url.host(),
                std::string{url.path().substr(0, std::max<std::size_t>(url.path().rfind('/'), 1))}};
  std::optional<bool> has_no_age_left;
  while (!line.empty()) {
    auto rest = take_through(line, ";");
    const auto attribute = lower_case(trimmed(take_through(rest, "=")));
    auto value = trimmed(rest);
    if (attribute == "secure") cookie.secure = true;
    if (attribute == "path" && value.starts_with('/')) cookie.path = value;
    if (attribute == "max-age") has_no_age_left = value == "0" || value.starts_with('-');
    if (attribute == "expires") {
      const auto sent = parse_date(response.header("Date")).value_or(Time{} + one_day);
      cookie.expired = parse_date(value).value_or(end_of_time) <= sent;
    }
    if (attribute == "domain" && !value.empty()) {
      take(value, ".");
      cookie.domain = lower_case(value);
      cookie.for_subdomains = true;
    }
  }
  cookie.expired = has_no_age_left.value_or(cookie.expired);
  const bool acceptable = psl_is_cookie_domain_acceptable(psl_builtin(), url.host().c_str(),
                                                          cookie.domain.c_str()) != 0;
  return acceptable ? std::optional{std::move(cookie)} : std::nullopt;
}

bool CookieJar::take_from(const HttpResponse& response, const Url& url) {
  bool has_grown = false;
  for (const auto& [name, value] : response.headers) {
    auto cookie =
        equals_ignoring_case(name, "Set-Cookie") ? read(value, url, response) : std::nullopt;
    if (!cookie) continue;
    const auto replaced = std::erase_if(cookies_, [&](const Cookie& old) {
      return old.name == cookie->name && old.domain == cookie->domain && old.path == cookie->path;
    });
    if (cookie->expired || cookies_.size() == most_cookies) continue;
    cookies_.push_back(std::move(*cookie));
    has_grown |= replaced == 0;
  }
  return has_grown;
}

std::string CookieJar::header_for(const Url& url) const {
  std::string header;
  for (const auto& cookie : cookies_) {
    const bool for_host = url.host() == cookie.domain ||
                          (cookie.for_subdomains && url.host().ends_with("." + cookie.domain));
    if (!for_host || !is_within(url.path(), cookie.path) || (cookie.secure && !url.secure()))
      continue;
    header.append(header.empty() ? "" : "; ").append(cookie.name).append("=").append(cookie.value);
  }
  return header;
}

}  // namespace serene
