#include "polling/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "polling/pattern.hpp"

namespace serene {
namespace {

Duration scaled(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

Duration in_range(Duration interval, const Intervals& intervals) {
  return std::clamp(interval, intervals.shortest, intervals.longest);
}

// A feed's share of polls against a normal one's.
double share_of(Priority priority) {
  if (priority == Priority::high) return 2;
  return priority == Priority::low ? 0.5 : 1;
}

Duration asked_interval(const FeedRecord& feed) {
  return std::max(feed.freshness, feed.hints.interval);
}

bool is_refusal(const Error& error) {
  const int status = error.http_status;
  return status == 401 || status == 403 || status == 429 || error.code == ErrorCode::bot_challenge;
}

bool is_skipped(const PollHints& hints, Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const auto hour = std::chrono::floor<std::chrono::hours>(time - day).count();
  const auto weekday = std::chrono::weekday{day}.c_encoding();
  return (hints.skip_hours >> hour & 1U) != 0 || (hints.skip_days >> weekday & 1U) != 0;
}

// A time in range that the feed does not ask us to skip: the first from `wanted` on, else the last
// before it. If every one is skipped, the latest.
Time avoiding_skipped(const PollHints& hints, Time wanted, Time earliest, Time latest,
                      double jitter) {
  if (!is_skipped(hints, wanted)) return wanted;
  const Time hour = std::chrono::floor<std::chrono::hours>(wanted);
  const auto margin = scaled(1h, jitter);
  for (auto later = hour + 1h; later <= latest; later += 1h) {
    if (!is_skipped(hints, later)) return std::min(later + margin, latest);
  }
  // Well before the hour ends, since the poll may have to queue.
  for (auto sooner = hour - 15min - margin; sooner >= earliest; sooner -= 1h) {
    if (!is_skipped(hints, sooner)) return sooner;
  }
  return latest;
}

}  // namespace

Intervals intervals_for(const Subscription& subscription, const FetchSettings& settings) {
  const auto& most = subscription.max_interval;
  const auto shortest = subscription.min_interval.value_or(
      std::min(settings.min_interval, most.value_or(settings.min_interval)));
  return {shortest, std::max(most.value_or(settings.max_interval), shortest),
          scaled(settings.usual_interval, 1 / share_of(subscription.priority))};
}

// In a backlog a feed's turns grow with the root of its weight.
double weight_of(double entries_per_day, Priority priority) {
  return std::clamp(entries_per_day, 0.1, 100.0) * share_of(priority) * share_of(priority);
}

double jitter_for(std::string_view feed_url, Time now) {
  const auto hash = stable_hash(fmt::format("{} {}", feed_url, now.time_since_epoch().count()));
  return static_cast<double>(hash % 10'000) / 100'000;
}

Duration normal_interval(const FeedRecord& feed, const Intervals& intervals) {
  if (feed.push.proven) return intervals.longest;
  return in_range(std::max(feed.rhythm, asked_interval(feed)), intervals);
}

void schedule_after_success(FeedRecord& feed, const Planning& planning) {
  const auto& [allowed, priority, jitter, beat, now] = planning;
  auto intervals = allowed;
  intervals.shortest = in_range(asked_interval(feed), allowed);
  auto wait = next_wait(feed.history, intervals, beat, now);
  feed.rhythm = wait.planned;
  feed.weight = weight_of(wait.entries_per_day, priority);
  feed.reason = Reason::rhythm;
  if (feed.push.proven) {
    const auto lease_left = std::max(feed.push.expires_at - now, wait.jittered);
    wait.jittered =
        in_range(std::min(scaled(intervals.longest, 1 - jitter), lease_left), intervals);
    feed.weight = weight_of(0, priority);
    feed.reason = Reason::proven_hub;
  } else if (intervals.shortest > allowed.shortest && wait.planned == intervals.shortest) {
    feed.reason = feed.freshness > feed.hints.interval ? Reason::cache_headers : Reason::feed_hint;
  }
  feed.next_poll_at = avoiding_skipped(feed.hints, now + wait.jittered, now + intervals.shortest,
                                       now + intervals.longest, jitter);
  if (feed.next_poll_at != now + wait.jittered) feed.reason = Reason::skipped_hours;
}

void schedule_after_failure(FeedRecord& feed, const Planning& planning,
                            std::optional<Duration> retry_after) {
  const auto now = planning.now;
  const auto step = promised::first_backoff * (1 << std::min(feed.failures - 1, 16U));
  const auto backoff = std::min(scaled(step, 1 + planning.jitter), promised::longest_backoff);
  schedule_after_success(feed, planning);
  const auto usual = std::max(now + feed.rhythm, feed.next_poll_at.value());
  // A publisher that has turned us away is not asked more often than it was before.
  const bool keeps_interval = feed.body_hash && feed.last_error && is_refusal(*feed.last_error);
  feed.next_poll_at =
      std::max(now + backoff, keeps_interval ? usual : now + planning.intervals.shortest);
  feed.reason = Reason::backoff;
  if (!retry_after || now + *retry_after < feed.next_poll_at) return;
  // The clock's milliseconds are rounded down, hence one more.
  feed.next_poll_at = now + *retry_after + 1ms;
  feed.reason = Reason::retry_after;
}

std::string explain_next_poll(const FeedRecord& feed, const Intervals& intervals, Time now) {
  const auto interval =
      describe(std::chrono::round<std::chrono::seconds>(normal_interval(feed, intervals)));
  switch (feed.reason) {
    case Reason::imported:
      return "imported, and due as soon as its host allows";
    case Reason::refreshed:
      return "refreshed, and due as soon as its host allows";
    case Reason::asked_for:
      return "refreshed over HTTP, where refreshes that find nothing are coalesced";
    case Reason::rhythm:
      if (feed.history.empty()) return "its posting rhythm gives an interval of " + interval;
      return describe_pattern(feed.history, now) + ", which gives an interval of " + interval;
    case Reason::cache_headers:
      return "its max-age or Expires gives an interval of " + interval;
    case Reason::feed_hint:
      return "its ttl or sy:updatePeriod gives an interval of " + interval;
    case Reason::skipped_hours:
      return "the feed asks to skip the hours or days around then";
    case Reason::backoff:
      return fmt::format("backoff after {} failed {}", feed.failures,
                         feed.failures == 1 ? "poll" : "polls in a row");
    case Reason::retry_after:
      return "the server's Retry-After";
    case Reason::disallowed:
      return "robots.txt disallows it; the rules are looked at again then";
    case Reason::redirected:
      return "a redirect waits for its host to be ready";
    case Reason::no_key:
      return "this node cannot open its credentials; see last_error";
    case Reason::no_memory:
      return "this node had no memory for it; see memory_budget";
    case Reason::pushed:
      return "its hub says that it has changed";
    case Reason::push_retry:
      return "its hub said that it had changed, and a cache may be hiding that";
    case Reason::proven_hub:
      return "its hub announces its entries, which gives an interval of " + interval;
    case Reason::gone:
      return "the server answered 410 Gone; only a refresh or a subscribe polls it again";
  }
  return "a newer version of serenebot scheduled it";
}

}  // namespace serene
