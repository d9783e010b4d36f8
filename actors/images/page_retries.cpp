#include "actors/images/page_retries.hpp"

#include <algorithm>

#include "formats/http/headers.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t tries_per_round = promised::page_retries.size() + 1;

PageRecord with_verdict(PageRecord record, PageStatus status, Time expires_at) {
  record.status = status;
  record.expires_at = record.next_attempt_at = expires_at;
  return record;
}

PageRecord after_temporary_failure(PageRecord record, const Outcome& outcome, Time now,
                                   Time wall_clock) {
  if (is_throttling(outcome.status())) {
    record.throttled_rest = std::clamp(
        retry_after(*outcome.response, wall_clock).value_or(promised::throttled_page_rest),
        promised::page_rest, promised::throttled_page_rest);
  }
  if (const auto tries = record.attempts % tries_per_round; tries > 0) {
    record.status = PageStatus::retrying;
    record.next_attempt_at = now + promised::page_retries.at(tries - 1);
  } else {
    record.status = PageStatus::resting;
    record.next_attempt_at =
        now + std::exchange(record.throttled_rest, {}).value_or(promised::page_rest);
  }
  record.expires_at = record.next_attempt_at + promised::page_verdict_lifetime;
  return record;
}

}  // namespace

bool has_verdict(const PageRecord& record) {
  using enum PageStatus;
  return record.status != pending && record.status != retrying && record.status != resting;
}

bool next_try_ends_round(const PageRecord& record) {
  return (record.attempts + 1) % tries_per_round == 0;
}

bool is_html_page(const Result<HttpResponse>& response) {
  if (!response || !response->successful() || is_bot_challenge(*response)) return false;
  const auto type = lower_case(trimmed(response->header("Content-Type")));
  if (type.empty()) return response->body.find('<') < 16;
  return type.starts_with("text/html") || type.starts_with("application/xhtml+xml");
}

PageRecord after_attempt(PageRecord record, const Outcome& outcome,
                         const std::optional<Result<std::string>>& image_url, Time now,
                         Time wall_clock) {
  record.redirects.reset();
  if (outcome.failed_with(ErrorCode::robots_disallowed)) {
    return with_verdict(record, PageStatus::disallowed, now + promised::robots_lifetime);
  }
  ++record.attempts;
  const auto& response = outcome.response;
  if (is_temporary(response) && record.attempts < tries_per_round * promised::page_rounds) {
    return after_temporary_failure(record, outcome, now, wall_clock);
  }
  const auto expires_at = now + promised::page_verdict_lifetime;
  if (image_url && !*image_url) record.parser_failure = image_url->error().message;
  if (!image_url || !*image_url) return with_verdict(record, PageStatus::gone, expires_at);
  record.image_url = **image_url;
  return with_verdict(record, record.image_url.empty() ? PageStatus::none : PageStatus::found,
                      expires_at);
}

}  // namespace serene
