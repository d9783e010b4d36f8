#include "actors/host/pacer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/host/host_name.hpp"
#include "formats/http/headers.hpp"

namespace serene {
namespace {

constexpr std::size_t requests_remembered = 12;
constexpr std::size_t origins_remembered = 8;
constexpr Duration memory = 30 * one_day;
constexpr std::uint32_t turns_before_background = 4;
// A hold on a host's pages and icons outlasts the longest retry of the throttled page, yet ends if
// nobody wants that page any more.
constexpr Duration hold_without_retry = 10min;
constexpr Duration hold_recheck = 1min;
constexpr Duration relapse_within = 1min;
constexpr Duration slowed_for = 6h;
constexpr Duration unreached_before_blame = 1min;
// From one failure to connect to the next.
constexpr Duration usual_retry = 35s;

bool fetches_page_or_icon(const Fetch& fetch) {
  return fetch.resource() == Resource::page || fetch.resource() == Resource::icon;
}

// A 429 soon after a pause, with answers in between, shows how many requests the host will take.
// Without that pace every second request would be refused, and its feed would have failed (R4).
void learn_pace(HostRecord& record, Time now) {
  if (now > record.paused_until + relapse_within) return;
  const auto before_this = std::next(record.recent.rbegin());
  const auto last_refusal =
      std::ranges::find(before_this, record.recent.rend(), 429, &RequestNote::status);
  const auto accepted = last_refusal - before_this;
  if (last_refusal == record.recent.rend() || accepted == 0) return;
  record.slowed_to = (now - last_refusal->at) / accepted;
  record.slowed_until = now + slowed_for;
}

}  // namespace

Gap gap_for(const HostControls& controls, const Settings& settings, const std::string& host) {
  return {controls.gap.value_or(gap_of(settings, host)), controls.gap.has_value()};
}

Pacer::Pacer(HostRecord record, Gap gap, Time contacted_at)
    : record_{std::move(record)}, gap_{gap}, contacted_at_{contacted_at} {}

Duration Pacer::crawl_delay() const {
  return record_.delays.empty() ? 0ms : record_.delays.front().delay;
}

Duration Pacer::spacing(Purpose purpose) const {
  if (policy_of(purpose).crawl_delay == CrawlDelay::not_waited_for) return gap_.length;
  const auto slowed_to = slowed_until() ? record_.slowed_to : 0ms;
  return std::max(gap_.length,
                  std::min(std::max(crawl_delay(), slowed_to), promised::longest_poll_crawl_delay));
}

std::optional<Time> Pacer::slowed_until() const {
  if (gap_.is_paced || record_.last_end >= record_.slowed_until) return std::nullopt;
  return record_.slowed_until;
}

Time Pacer::earliest_start(Purpose purpose) const {
  // Times are whole milliseconds, rounded down, so one more keeps a wait from falling short.
  const auto after = [&](Time end, Duration wait) {
    return std::max(end, contacted_at_) + wait + (wait > 0ms ? 1ms : 0ms);
  };
  const auto spaced = std::max(after(record_.last_end, spacing(purpose)), record_.limit_resets_at);
  if (policy_of(purpose).crawl_delay != CrawlDelay::in_full) return spaced;
  return std::max(spaced, after(record_.last_background_end, crawl_delay()));
}

std::optional<Deferral> Pacer::reason_to_defer(const Fetch& fetch, Time now) const {
  if (const auto until = record_.paused_until; now < until) {
    const auto message = fmt::format("the host is paused until {} because {}", to_rfc3339(until),
                                     record_.pause_reason);
    return Deferral{until, {ErrorCode::rate_limited, message, until}};
  }
  const bool is_retry =
      fetch.resource() == Resource::page && fetch.subject.text() == record_.held_for_page;
  if (now >= record_.background_held_until || !fetches_page_or_icon(fetch) || is_retry) {
    return std::nullopt;
  }
  // The throttled page's retries share a job queue with the held requests, so that queue stays
  // open.
  const bool retrying = !record_.held_for_page.empty();
  return Deferral{retrying ? now + hold_recheck : record_.background_held_until,
                  {ErrorCode::rate_limited, "the host throttled another page"},
                  !retrying};
}

bool Pacer::background_is_starving() const {
  return record_.background_passed_over >= turns_before_background;
}

void Pacer::note_turn(Purpose served, bool background_was_ready) {
  if (policy_of(served).urgency == Urgency::background) {
    record_.background_passed_over = 0;
  } else if (background_was_ready) {
    ++record_.background_passed_over;
  }
}

bool Pacer::learn_crawl_delay(const std::string& origin, Duration delay, Time now) {
  auto& delays = record_.delays;
  const auto last = std::ranges::find(delays, origin, &OriginDelay::origin);
  const auto before = last == delays.end() ? 0ms : last->delay;
  std::erase_if(delays, [&](const OriginDelay& known) {
    return known.origin == origin || known.confirmed_at + memory < now;
  });
  if (delay > 0ms) {
    const auto shorter = [&](const OriginDelay& known) { return known.delay <= delay; };
    delays.insert(std::ranges::find_if(delays, shorter), {origin, delay, now});
    if (delays.size() > origins_remembered) delays.pop_back();
  }
  record_.expires_at = now + memory + crawl_delay();
  return delay != before;
}

void Pacer::note_address(std::string address, Time now) {
  record_.address = std::move(address);
  record_.expires_at = std::max(record_.expires_at, now + memory);
}

Witness Pacer::note_unreached(Time now) {
  if (record_.unreached_since != Time{}) {
    // The link may have come back and gone again while the host was not tried.
    if (has_just_become_unreachable(record_.last_end))
      record_.unreached_since += std::max(now - record_.last_end - usual_retry, 0ms);
    return Witness::none;
  }
  record_.unreached_since = now;
  return record_.requests > 0 ? Witness::was_reachable : Witness::untried;
}

bool Pacer::has_just_become_unreachable(Time now) const {
  return now < record_.unreached_since + unreached_before_blame;
}

void Pacer::note_end(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now,
                     Time wall_clock) {
  record_.last_end = now;
  record_.expires_at = now + memory + crawl_delay();
  if (fetches_page_or_icon(fetch) || policy_of(fetch.purpose).urgency == Urgency::background) {
    record_.last_background_end = now;
  }
  ++record_.requests;
  if (record_.recent.size() >= requests_remembered) record_.recent.erase(record_.recent.begin());
  record_.recent.push_back({now, fetch.purpose, fetch.for_robots, fetch.shown_url(),
                            outcome ? outcome->status : 0,
                            outcome ? std::nullopt : std::optional{outcome.error().code}});
  if (!outcome && is_our_fault(outcome.error().code)) return;

  const auto limit_wait = outcome ? rate_limit_wait(*outcome, wall_clock) : std::nullopt;
  if (limit_wait > 0ms) record_.limit_resets_at = now + *limit_wait + 1ms;
  auto asked_wait = outcome ? retry_after(*outcome, wall_clock) : std::nullopt;
  if (!asked_wait) asked_wait = limit_wait;
  if (fetch.resource() == Resource::page) return note_page_health(fetch, outcome, now);
  if (outcome && outcome->status == 429) {
    learn_pace(record_, now);
    return pause("it answered 429", asked_wait, now);
  }
  if (fetch.resource() == Resource::feed) note_feed_health(fetch, outcome, now, asked_wait);
}

void Pacer::note_feed_health(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now,
                             std::optional<Duration> asked_wait) {
  auto& failing = record_.failing_feeds;
  // A redirect says nothing yet: the next hop may be the one that fails.
  if (outcome && is_redirect(outcome->status)) return;
  // Some limits answer 403.
  if (outcome ? outcome->status < 500 && outcome->status != 403
              : outcome.error().code != ErrorCode::timeout) {
    failing.clear();
    if (outcome) record_.pauses_in_a_row = 0;
    return;
  }
  const auto feed = stable_hash(fetch.subject.text());
  if (std::ranges::find(failing, feed) == failing.end()) failing.push_back(feed);
  if (failing.size() < promised::feeds_failing_for_pause) return;
  pause(fmt::format("{} of its feeds failed in a row", failing.size()), asked_wait, now);
}

void Pacer::note_page_health(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now) {
  const bool holding = fetch.subject.text() == record_.held_for_page;
  if (!holding && !(outcome && is_throttling(outcome->status))) return;
  if (outcome && is_redirect(outcome->status)) return;
  record_.held_for_page.clear();
  if (!is_temporary(outcome)) {
    record_.background_held_until = {};
  } else if (fetch.last_try) {
    record_.background_held_until = now + promised::page_rest;
  } else {
    record_.held_for_page = fetch.subject.text();
    record_.background_held_until = now + hold_without_retry + crawl_delay();
  }
}

void Pacer::pause(std::string reason, std::optional<Duration> asked_wait, Time now) {
  const auto doubled = promised::first_host_pause * (1 << std::min(record_.pauses_in_a_row, 16U));
  // A Retry-After of zero, or in the past, would let the next feed's request go out at once.
  const auto wait = asked_wait > 0ms ? *asked_wait : doubled;
  record_.paused_until = now + std::min(wait, promised::longest_host_pause) + 1ms;
  record_.pause_reason = std::move(reason);
  ++record_.pauses_in_a_row;
  record_.failing_feeds.clear();
}

}  // namespace serene
