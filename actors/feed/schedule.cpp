#include "actors/feed/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace serene {
namespace {

Duration scaled(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

Duration in_range(Duration interval, const FetchSettings& settings) {
  return std::clamp(interval, settings.min_interval, settings.max_interval);
}

Duration asked_interval(const FeedRecord& feed) {
  return std::max(feed.freshness, feed.hints.interval);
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

double jitter_for(std::string_view feed_url, Time now) {
  const auto hash = stable_hash(fmt::format("{} {}", feed_url, now.time_since_epoch().count()));
  return static_cast<double>(hash % 10'000) / 100'000;
}

Duration next_rhythm(Duration rhythm, std::size_t added, std::size_t listed,
                     const FetchSettings& settings) {
  // Nothing of the last document is left, so entries may have come and gone unseen.
  if (added > 1 && added == listed) return settings.min_interval;
  // Settles where about one poll in three finds something.
  const double factor = added == 0 ? 1.25 : 1 / (1 + 0.5 * static_cast<double>(added));
  return in_range(scaled(in_range(rhythm, settings), factor), settings);
}

Duration normal_interval(const FeedRecord& feed, const FetchSettings& settings) {
  return in_range(std::max(feed.rhythm, asked_interval(feed)), settings);
}

NextPoll after_success(const FeedRecord& feed, const FetchSettings& settings, double jitter,
                       Time now) {
  const auto normal = normal_interval(feed, settings);
  auto wait = scaled(normal, 1 + jitter);
  // At the top of the range jitter subtracts, or quiet feeds would march in step.
  if (wait > settings.max_interval) {
    wait = in_range(std::max(scaled(normal, 1 - jitter), asked_interval(feed)), settings);
  }
  const auto at =
      avoiding_skipped(feed.hints, now + wait, now + in_range(asked_interval(feed), settings),
                       now + settings.max_interval, jitter);
  if (at != now + wait) return {at, Reason::skipped_hours};
  if (asked_interval(feed) <= feed.rhythm) return {at, Reason::rhythm};
  return {at, feed.freshness > feed.hints.interval ? Reason::cache_headers : Reason::feed_hint};
}

NextPoll after_failure(const FeedRecord& feed, const FetchSettings& settings,
                       std::optional<Duration> retry_after, double jitter, Time now) {
  const auto step = promised::first_backoff * (1 << std::min(feed.failures - 1, 16U));
  const auto backoff = std::min(scaled(step, 1 + jitter), promised::longest_backoff);
  const auto at = std::max({now + backoff, now + normal_interval(feed, settings),
                            after_success(feed, settings, jitter, now).at});
  // The clock's milliseconds are rounded down, hence one more.
  if (retry_after && now + *retry_after >= at)
    return {now + *retry_after + 1ms, Reason::retry_after};
  return {at, Reason::backoff};
}

std::string explain_next_poll(const FeedRecord& feed, const FetchSettings& settings) {
  const auto interval = describe(normal_interval(feed, settings));
  switch (feed.reason) {
    case Reason::imported:
      return "imported, and due as soon as its host allows";
    case Reason::refreshed:
      return "refreshed, and due as soon as its host allows";
    case Reason::rhythm:
      return "its posting rhythm gives an interval of " + interval;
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
    case Reason::no_memory:
      return "this node had no memory for it; see memory_budget";
    case Reason::gone:
      return "the server answered 410 Gone; only a refresh polls it again";
  }
  return "a newer version of serenebot scheduled it";
}

}  // namespace serene
