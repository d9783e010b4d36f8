#include "actors/feed/replan.hpp"

#include "actors/feed/documents.hpp"
#include "actors/feed/pushes.hpp"
#include "actors/feed/stored_feed.hpp"
#include "polling/schedule.hpp"

namespace serene {
namespace {

bool follows_the_rule(const FeedRecord& feed) {
  using enum Reason;
  constexpr std::array others{imported, refreshed, asked_for, redirected, no_memory, no_key};
  return feed.status == FeedStatus::active && !feed.recent.empty() &&
         std::ranges::count(others, feed.reason) == 0;
}

void make_due(FeedRecord& feed, Reason reason, Time now) {
  feed.next_poll_at = std::min(feed.next_poll_at.value_or(now), now);
  feed.reason = reason;
}

}  // namespace

void follow_fetch_url(FeedRecord& feed, const Url& url, const Subscription& subscription,
                      Time now) {
  if (feed.pointed_to == subscription.fetch_url) return;
  const std::string before = poll_url_of(feed, url);
  feed.moved_to = feed.pointed_to = subscription.fetch_url;
  feed.moving_to.clear();
  feed.leads_to.clear();
  feed.move.reset();
  feed.redirects.reset();
  feed.asks_subscribed_url = false;
  if (fetch_url_of(feed, url) == before) return;
  feed.validators = {};
  // A new address is not the one that failed (P9), but a Retry-After still holds (P10).
  if (!feed.last_error || feed.last_error->retry_at.value_or(now) <= now)
    make_due(feed, Reason::refreshed, now);
}

Result<bool> apply_settings(Store& store, const Url& url, const FetchSettings& settings,
                            bool has_new_secret, Time now) {
  const auto before = load_feed(store, url);
  const auto subscription = load_subscription(store, url);
  if (!before || !subscription) return false;
  auto feed = *before;
  if (follows_the_rule(feed)) {
    const Planning planning{url, *subscription, settings, feed.recent.back().at};
    schedule_after_success(feed, planning);
    // A poll that the change makes due is not late.
    feed.next_poll_at =
        std::max(feed.next_poll_at, std::min(before->next_poll_at, std::optional{now}));
    follow_up_push(feed, planning.intervals, now);
  } else {
    feed.weight = weight_of(feed.history.empty() ? 1 : entries_per_day(feed.history, now),
                            subscription->priority);
  }
  // A request with new credentials, or to a new address, is not the one that failed (P9).
  if (has_new_secret && feed.last_error && feed.last_error->retry_at.value_or(now) <= now)
    make_due(feed, Reason::refreshed, now);
  follow_fetch_url(feed, url, *subscription, now);
  if (feed.status != FeedStatus::backoff &&
      (lacks_entries(feed, *subscription) ||
       (subscription->is_mirrored() && !feed.document && feed.status == FeedStatus::active)))
    make_due(feed, Reason::imported, now);
  Change change{shard_of(url.host())};
  if (!subscription->is_mirrored()) drop_document(change, url, feed);
  save_feed(change, url, *before, feed);
  return store.write(std::move(change));
}

void note_refresh(FeedRecord& feed, const Intervals& intervals, bool coalesced, Time now) {
  const auto planned = feed.next_poll_at.value_or(end_of_time);
  if (planned > now && feed.status == FeedStatus::backoff) return;
  auto soonest = now;
  if (coalesced && feed.vain_refreshes > 0 && !feed.recent.empty()) {
    soonest = std::max(
        now, feed.recent.back().at + spacing_after_misses(feed.vain_refreshes - 1, intervals));
    if (planned <= soonest) return;
  }
  feed.next_poll_at = std::min(planned, soonest);
  feed.reason = coalesced ? Reason::asked_for : Reason::refreshed;
}

}  // namespace serene
