#include "actors/robots/robots_record.hpp"

#include <algorithm>

#include "formats/http/headers.hpp"

namespace serene {

RobotsRecord after_fetch(RobotsRecord record, const Result<HttpResponse>& response,
                         const Result<RobotsRules>& parsed, Time now, Time wall_clock) {
  record.expires_at = now + robots_memory;
  record.fetched_at = now;
  record.status = response ? response->status : 0;
  record.suspended = record.status >= 500;
  record.redirects.reset();
  // RFC 9309 2.3.1.2: redirects that lead nowhere count as there being no robots.txt.
  const bool conclusive = parsed && (response ? record.status < 500 && record.status != 429
                                              : response.error().code == ErrorCode::redirect_loop);
  record.fresh_until =
      now + (conclusive ? promised::robots_lifetime : promised::robots_failure_lifetime);
  // The hour starts after the pause that a 429 asks for, or nothing but robots.txt would get a
  // turn.
  if (record.status == 429) {
    record.fresh_until +=
        std::min(retry_after(*response, wall_clock).value_or(0ms), promised::longest_host_pause);
  }
  if (conclusive) record.rules = *parsed;
  record.parser_failure = parsed ? "" : parsed.error().message;
  return record;
}

Result<RobotsVerdict> verdict_of(const RobotsRecord& record, std::string_view target,
                                 Purpose purpose) {
  if (!record.parser_failure.empty()) {
    return fail(ErrorCode::unreadable, "cannot read robots.txt: " + record.parser_failure);
  }
  return RobotsVerdict{
      .allowed = record.suspended || allows(record.rules, target, policy_of(purpose).disallow),
      .crawl_delay = record.rules.crawl_delay.value_or(0ms)};
}

}  // namespace serene
