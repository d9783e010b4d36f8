#pragma once

#include <optional>

#include "util/error.hpp"
#include "util/http.hpp"

// What the status and headers of a response mean.
namespace serene {

bool is_redirect(int status);

// 429 or 503.
bool is_throttling(int status);

// Retry-After on a 429 or 503, as seconds or a date, at most 30 days (R10). A date is measured
// against the response's own Date where it has one, since the publisher's clock may be off.
std::optional<Duration> retry_after(const HttpResponse& response, Time wall_clock);

// Until the server takes requests again, if its rate limit headers say that none is left (R4).
std::optional<Duration> rate_limit_wait(const HttpResponse& response, Time wall_clock);

// How long max-age or Expires says that the response stays fresh, less its Age; nothing if
// neither is there.
std::optional<Duration> freshness(const HttpResponse& response, Time wall_clock);

// By Cloudflare, AWS WAF, Anubis or DDoS-Guard.
bool is_bot_challenge(const HttpResponse& response);

// The error that a bot challenge, or a status other than success, stands for.
Error error_of(const HttpResponse& response);

// A failure that another try may cure.
bool is_temporary(const Result<HttpResponse>& response);

}  // namespace serene
