#include "actors/feed/pushes.hpp"

#include "actors/feed/stored_feed.hpp"
#include "actors/websub/hub_choice.hpp"
#include "actors/websub/hub_leases.hpp"

#include <algorithm>

namespace serene {
namespace {

constexpr std::uint32_t polls_per_push = 3;

}  // namespace

Duration spacing_after_misses(std::uint32_t misses, const Intervals& intervals) {
  return std::min(promised::first_push_spacing * (1 << std::min(misses, 16U)), intervals.shortest);
}

void follow_hub(FeedRecord& feed, const Url& url, const Store& store, const Settings& settings,
                Change& change, Time now) {
  auto& push = feed.push;
  const auto [hubs, topic] = hubs_for(feed, url.text(), settings);
  const auto lease = load_hub_lease(store, push.token);
  const bool still_named = lease && std::ranges::count(hubs, lease->hub) > 0;
  // Some feeds give a new address of their own in every answer.
  if (still_named && (topic == push.topic || now < push.chosen_at + one_day)) {
    push.proven = push.proven && now < lease->expires_at;
    push.expires_at = lease->expires_at;
    return;
  }
  end_hub_lease(change, push);
  const auto misses = push.misses;
  push = hubs.empty()
             ? PushState{}
             : begin_hub_lease(change, url, still_named ? lease->hub : hubs.front(), topic, now);
  push.misses = misses;
}

std::optional<Time> hub_lease_expiry(const FeedRecord& feed, const Store& store, Time now) {
  const auto lease = load_hub_lease(store, feed.push.token);
  return lease && now < lease->expires_at ? std::optional{lease->expires_at} : std::nullopt;
}

void note_push(FeedRecord& feed, const Intervals& intervals, bool during_poll, Time now) {
  if (feed.status != FeedStatus::active || feed.reason == Reason::no_memory) return;
  if (during_poll) {
    feed.push.came_during_poll = true;
    return;
  }
  feed.push.tries_left = polls_per_push;
  follow_up_push(feed, intervals, now);
}

void judge_hub(PushState& push, std::size_t added, std::size_t announced) {
  const bool raced = std::exchange(push.came_during_poll, false);
  if (added > 0) {
    // An entry that no push announced is one that the hub missed.
    if (!raced) push.proven = push.tries_left > 0;
    push.tries_left = push.misses = 0;
  } else if (announced > 0 && push.tries_left > 0) {
    // Some feeds differ at every request, so an edit earns no quicker pushes.
    ++push.misses;
    push.tries_left = 0;
  } else if (push.tries_left > 0) {
    ++push.misses;
    // A cache may still be hiding the entry, which must not wait for the longest interval.
    if (--push.tries_left == 0) push.proven = false;
  } else if (!raced) {
    push.misses = 0;
  }
  if (raced) push.tries_left = polls_per_push;
}

void follow_up_push(FeedRecord& feed, const Intervals& intervals, Time now) {
  if (feed.push.tries_left == 0 || feed.recent.empty() || feed.reason == Reason::refreshed) return;
  const auto at =
      std::max(now, feed.recent.back().at + spacing_after_misses(feed.push.misses, intervals));
  if (feed.next_poll_at < at && feed.next_poll_at > now) return;
  feed.next_poll_at = std::min(at, feed.next_poll_at.value_or(at));
  feed.reason = feed.push.tries_left == polls_per_push ? Reason::pushed : Reason::push_retry;
}

}  // namespace serene
