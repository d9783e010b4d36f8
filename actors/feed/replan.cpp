#include "actors/feed/replan.hpp"

#include "actors/feed/pushes.hpp"
#include "actors/feed/stored_feed.hpp"
#include "polling/schedule.hpp"

namespace serene {
namespace {

bool follows_the_rule(const FeedRecord& feed) {
  using enum Reason;
  constexpr std::array others{imported, refreshed, redirected, no_memory, no_key};
  return feed.status == FeedStatus::active && !feed.recent.empty() &&
         std::ranges::count(others, feed.reason) == 0;
}

}  // namespace

Result<bool> apply_settings(Store& store, const Url& url, const FetchSettings& settings, Time now) {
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
  Change change{shard_of(url.host())};
  save_feed(change, url, *before, feed);
  return store.write(std::move(change));
}

}  // namespace serene
