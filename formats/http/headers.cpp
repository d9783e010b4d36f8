#include "formats/http/headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration longest_freshness = 365 * one_day;

std::optional<Duration> seconds_in(std::string_view text, Duration longest) {
  double seconds = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), seconds, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !(seconds >= 0)) return std::nullopt;
  const std::chrono::duration<double> wait{seconds};
  return wait < longest ? std::chrono::ceil<Duration>(wait) : longest;
}

std::optional<Duration> time_until(std::string_view date, const HttpResponse& response,
                                   Time wall_clock, Duration longest) {
  const auto then = date.empty() ? std::nullopt : parse_date(date);
  if (!then) return std::nullopt;
  const auto sent = parse_date(response.header("Date")).value_or(wall_clock);
  return std::clamp<Duration>(*then - sent, 0ms, longest);
}

// Each mark is one that a page which only writes about these programs would have to escape.
bool is_challenge_page(std::string_view body) {
  const auto opening = lower_case(trimmed(body.substr(0, 64)));
  if (!opening.starts_with("<!doctype html") && !opening.starts_with("<html")) return false;
  const auto marks = {R"(<script id="anubis_challenge")", R"(<script id="anubis_version")",
                      "<title>DDoS-Guard</title>", "<title>DDOS-GUARD</title>"};
  return std::ranges::any_of(
      marks, [start = body.substr(0, 32'768)](const char* mark) { return contains(start, mark); });
}

// Imunify360 also passes on ordinary pages under its own name.
bool is_webshield_page(const HttpResponse& response) {
  if (!lower_case(response.header("Server")).starts_with("imunify360-webshield")) return false;
  const auto start = lower_case(std::string_view{response.body}.substr(0, 32'768));
  if (contains(start, "<rss") || contains(start, "<feed") || contains(start, "og:image"))
    return false;
  const auto marks = {"captcha", "one moment, please", "wsidchk", "imunify", "being verified"};
  return std::ranges::any_of(marks, [&start](const char* mark) { return contains(start, mark); });
}

// The value of a parameter in `a=1, b=2` or in `"policy";a=1;b=2`.
std::string_view parameter_in(std::string_view list,
                              std::initializer_list<std::string_view> names) {
  while (!list.empty()) {
    auto parameter = take_while(list, [](char letter) { return letter != ',' && letter != ';'; });
    list.remove_prefix(list.empty() ? 0 : 1);
    if (is_one_of(trimmed(take_through(parameter, "=")), names)) return trimmed(parameter);
  }
  return {};
}

// `reset` is seconds from now, or since 1970, or a date.
std::optional<Duration> wait_if_used_up(std::string_view remaining, std::string_view reset,
                                        const HttpResponse& response, Time wall_clock) {
  if (seconds_in(trimmed(remaining), 1s).value_or(1s) >= 1s) return std::nullopt;
  const auto longest = promised::longest_host_pause;
  const auto seconds = seconds_in(trimmed(reset), end_of_time.time_since_epoch());
  if (!seconds) return time_until(reset, response, wall_clock, longest);
  if (*seconds < longest_freshness) return std::min(*seconds, longest);
  const auto sent = parse_date(response.header("Date")).value_or(wall_clock);
  return std::clamp<Duration>(Time{*seconds} - sent, 0ms, longest);
}

std::vector<std::string> cache_directives(const HttpResponse& response) {
  std::vector<std::string> directives;
  for (const auto& [name, value] : response.headers) {
    if (!equals_ignoring_case(name, "Cache-Control")) continue;
    for (std::size_t start = 0; start < value.size();) {
      const auto end = std::min(value.find(',', start), value.size());
      auto directive = lower_case(std::string_view{value}.substr(start, end - start));
      std::erase_if(directive, [](char c) { return c == '"' || c == ' ' || c == '\t'; });
      directives.push_back(std::move(directive));
      start = end + 1;
    }
  }
  return directives;
}

}  // namespace

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool is_throttling(int status) {
  return status == 429 || status == 503;
}

std::optional<Duration> retry_after(const HttpResponse& response, Time wall_clock) {
  if (!is_throttling(response.status)) return std::nullopt;
  const auto value = trimmed(response.header("Retry-After"));
  if (const auto wait = seconds_in(value, promised::longest_retry_after)) return wait;
  return time_until(value, response, wall_clock, promised::longest_retry_after);
}

std::optional<Duration> rate_limit_wait(const HttpResponse& response, Time wall_clock) {
  std::optional<Duration> wait;
  for (const auto& [name, value] : response.headers) {
    if (equals_ignoring_case(name, "RateLimit")) {
      // The older drafts have one list of parameters, and the newer one list for each policy.
      for (std::string_view rest = value; !rest.empty();) {
        const auto policy = contains(rest, ";") ? take_through(rest, ",") : std::exchange(rest, {});
        wait = std::max(
            wait, wait_if_used_up(parameter_in(policy, {"r", "remaining"}),
                                  parameter_in(policy, {"t", "reset"}), response, wall_clock));
      }
    }
    for (const std::string_view prefix : {"X-RateLimit-", "X-Rate-Limit-", "RateLimit-"}) {
      const std::string_view whole = name;
      if (!equals_ignoring_case(whole.substr(0, prefix.size()), prefix) ||
          !equals_ignoring_case(whole.substr(prefix.size()), "Remaining"))
        continue;
      wait = std::max(wait, wait_if_used_up(value, response.header(std::string{prefix} + "Reset"),
                                            response, wall_clock));
    }
  }
  return wait;
}

std::optional<Duration> freshness(const HttpResponse& response, Time wall_clock) {
  constexpr std::string_view max_age = "max-age=";
  std::optional<Duration> lifetime;
  for (const std::string_view directive : cache_directives(response)) {
    if (directive == "no-cache" || directive == "no-store") return 0ms;
    if (!lifetime && directive.starts_with(max_age)) {
      lifetime = seconds_in(directive.substr(max_age.size()), longest_freshness);
    }
  }
  if (!lifetime)
    lifetime = time_until(response.header("Expires"), response, wall_clock, longest_freshness);
  if (!lifetime) return std::nullopt;
  return *lifetime - seconds_in(trimmed(response.header("Age")), *lifetime).value_or(0ms);
}

bool is_bot_challenge(const HttpResponse& response) {
  for (const auto* name : {"cf-mitigated", "x-vercel-mitigated"}) {
    if (equals_ignoring_case(response.header(name), "challenge")) return true;
  }
  if (is_one_of(lower_case(response.header("x-amzn-waf-action")), {"challenge", "captcha"}))
    return true;
  if (!contains(response.header("Content-Type"), "text/html")) return false;
  if (response.successful()) return is_challenge_page(response.body) || is_webshield_page(response);
  // The body of an error is not read.
  if (response.status != 401 && response.status != 403) return false;
  return equals_ignoring_case(response.header("Server"), "ddos-guard") ||
         std::ranges::any_of(response.headers, [](const Header& header) {
           return equals_ignoring_case(header.name, "Set-Cookie") &&
                  contains(header.value, "-anubis-");
         });
}

Error error_of(const HttpResponse& response) {
  if (is_bot_challenge(response)) {
    return {ErrorCode::bot_challenge,
            fmt::format("the site answered with a bot challenge (HTTP {})", response.status)};
  }
  return {response.status == 429 ? ErrorCode::rate_limited : ErrorCode::http_error,
          fmt::format("the server answered HTTP {}", response.status)};
}

bool is_temporary(const Result<HttpResponse>& response) {
  if (response) {
    const int status = response->status;
    return status >= 500 || status == 408 || status == 425 || status == 429 ||
           is_bot_challenge(*response);
  }
  using enum ErrorCode;
  const auto code = response.error().code;
  return code != blocked_address && code != bad_url && code != redirect_loop && code != too_large;
}

}  // namespace serene
