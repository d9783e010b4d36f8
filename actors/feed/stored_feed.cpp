#include "actors/feed/stored_feed.hpp"

#include "actors/feed/documents.hpp"
#include "actors/host/host_name.hpp"
#include "actors/images/icon_rules.hpp"
#include "actors/websub/hub_leases.hpp"
#include "polling/schedule.hpp"
#include "storage/entry_rows.hpp"
#include "storage/seen_lists.hpp"
#include "util/invariant.hpp"

namespace serene {
namespace {

void take_over(Change& change, const Url& url, FeedRecord& feed, const PriorState& prior) {
  feed.validators = {prior.etag, prior.last_modified};
  if (!prior.title.empty()) feed.title = prior.title;
  if (!prior.site_url.empty()) feed.site_url = prior.site_url;
  feed.news_after = prior.news_after;
  feed.rebuilt = prior.rebuilt;
  feed.next_poll_at = std::max(feed.next_poll_at, prior.next_poll_at);
  note_known_entries(change, url, prior);
}

}  // namespace

std::optional<Subscription> load_subscription(const Store& store, const Url& url) {
  return store.read<Subscription>(home_of(url), Table::subscription, url.text());
}

std::optional<FeedRecord> load_feed(const Store& store, const Url& url) {
  return store.read<FeedRecord>(shard_of(url.host()), Table::feed, url.text());
}

bool is_subscribed(const Store& store, const Url& url) {
  const auto subscription = load_subscription(store, url);
  return subscription && !subscription->mirror_only;
}

bool is_added(const Store& store, const Url& url) {
  const auto feed = load_feed(store, url);
  return feed && feed->body_hash && !feed->entries_left_out && feed->next_poll_at &&
         is_subscribed(store, url);
}

Seen load_seen(const Store& store, const Url& url) {
  const auto bytes = seen_lists::read(store.disk(), home_of(url), url.text());
  return bytes.empty() ? Seen{} : decode<Seen>(bytes);
}

std::optional<Time> last_success_of(const FeedRecord& feed) {
  std::optional<Time> latest;
  for (const auto& note : feed.recent) {
    if (!note.error) latest = note.at;
  }
  return latest;
}

std::optional<ScheduledJob> job_for(const FeedRecord& feed, const Url& url) {
  if (!feed.next_poll_at) return std::nullopt;
  const auto& next_url = feed.redirects ? feed.redirects->url : poll_url_of(feed, url);
  const bool awaited = feed.reason == Reason::refreshed ||
                       (feed.reason == Reason::asked_for && feed.vain_refreshes == 0) ||
                       (feed.reason == Reason::pushed && feed.push.misses == 0);
  // A feed that was never polled has its whole document waiting.
  const auto since = feed.recent.empty() ? *feed.next_poll_at - one_day : feed.recent.back().at;
  return ScheduledJob{shard_of(url.host()),
                      JobKind::poll,
                      next_url == url.text() ? url.host() : url_of(next_url).host(),
                      *feed.next_poll_at,
                      url.text(),
                      Demand{awaited ? Demand::foremost : feed.weight, since}};
}

void save_feed(Change& change, const Url& url, const FeedRecord& before, const FeedRecord& feed) {
  invariant(feed.next_poll_at || feed.status == FeedStatus::gone,
            "a feed that is not gone has a next poll");
  if (const auto old = job_for(before, url)) change.cancel(*old);
  if (auto next = job_for(feed, url)) change.schedule(std::move(*next));
  change.put(Table::feed, url.text(), feed);
  change.count_status(before.status, -1);
  change.count_status(feed.status, 1);
}

std::optional<OutstandingWait> outstanding_wait(const Store& store, const Url& url, Time now) {
  auto wait = store.read<OutstandingWait>(shard_of(url.host()), Table::unsubscribed, url.text());
  return wait && now < wait->expires_at ? wait : std::nullopt;
}

std::optional<Result<Nothing>> answer_without_fetch(const Store& store, const Url& url, Time now) {
  if (is_added(store, url)) return Nothing{};
  std::optional<Error> error;
  if (const auto feed = load_feed(store, url)) {
    if (feed->status == FeedStatus::backoff && feed->next_poll_at > now) error = feed->last_error;
    if (error) error->retry_at = feed->next_poll_at;
  } else if (const auto wait = outstanding_wait(store, url, now)) {
    error = wait->last_error;
    if (error) error->retry_at = wait->expires_at;
  }
  return error ? std::optional<Result<Nothing>>{fail(*error)} : std::nullopt;
}

Result<bool> postpone_feed(Store& store, const Url& url, const OutstandingWait& wait) {
  const auto until = wait.expires_at;
  Change change{shard_of(url.host())};
  if (const auto before = load_feed(store, url)) {
    if (before->next_poll_at.value_or(end_of_time) >= until) return false;
    auto feed = *before;
    feed.status = FeedStatus::backoff;
    feed.failures = std::max(feed.failures, wait.failures);
    feed.last_error = wait.last_error;
    feed.next_poll_at = until;
    feed.reason = wait.reason;
    save_feed(change, url, *before, feed);
  } else {
    // A stored wait that ends later is kept.
    if (outstanding_wait(store, url, until)) return false;
    change.put(Table::unsubscribed, url.text(), wait);
  }
  return store.write(std::move(change));
}

void add_feed(Change& change, const Store& store, const Url& url, const Subscription& subscription,
              Time due, const PriorState* prior) {
  FeedRecord feed{.next_poll_at = due};
  if (const auto wait = outstanding_wait(store, url, due)) {
    feed = {.status = FeedStatus::backoff,
            .failures = wait->failures,
            .last_error = wait->last_error,
            .next_poll_at = wait->expires_at,
            .reason = wait->reason};
    change.erase(Table::unsubscribed, url.text());
  }
  if (prior != nullptr) take_over(change, url, feed, *prior);
  feed.moved_to = feed.pointed_to = subscription.fetch_url;
  feed.weight = weight_of(1, subscription.priority);
  const auto head = store.head(change.shard);
  feed.subscribed_after = {head.version.epoch, head.last_event};
  save_feed(change, url, {}, feed);
  change.put(Table::subscription, url.text(), subscription);
  ++change.feeds_added;
}

void note_known_entries(Change& change, const Url& url, const PriorState& prior) {
  if (prior.known_ids.empty() && !prior.known_until) return;
  change.put(Table::seen, url.text(),
             Seen{.known_ids = prior.known_ids, .known_until = prior.known_until});
}

Result<bool> adopt_prior_state(Store& store, const Url& url, const PriorState& prior) {
  Change change{home_of(url)};
  const auto key = key_of(change.shard, Table::feed, url.text());
  const auto stored = store.disk().get(key);
  if (!stored) return false;
  const auto before = decode<FeedRecord>(*stored);
  if (!before.recent.empty() || !before.validators.etag.empty() ||
      !before.validators.last_modified.empty())
    return false;
  auto feed = before;
  take_over(change, url, feed, prior);
  save_feed(change, url, before, feed);
  change.guard = {key, stored};
  return store.write(std::move(change));
}

Result<bool> forget_feed(Store& store, const Url& url) {
  auto feed = load_feed(store, url);
  if (!feed) return false;
  const auto& name = url.text();
  Change change{shard_of(url.host())};
  change.feeds_added = -1;
  change.count_status(feed->status, -1);
  if (const auto job = job_for(*feed, url)) change.cancel(*job);
  end_hub_lease(change, feed->push);
  drop_document(change, url, *feed);
  if (const auto search = store.read<IconSearch>(change.shard, Table::icon_search, name)) {
    change.cancel(job_for(*search, change.shard, name));
  }
  for (const auto table : {Table::subscription, Table::feed, Table::seen, Table::seen_base,
                           Table::icon_search, Table::capture}) {
    change.erase(table, name);
  }
  for (const auto table : {Table::entry, Table::found_image}) {
    store.scan(key_of(change.shard, table, joined(name, "")), [&](std::string_view key, auto) {
      change.erase_key(key);
      return true;
    });
  }
  if (feed->status == FeedStatus::backoff && feed->next_poll_at) {
    change.put(
        Table::unsubscribed, name,
        OutstandingWait{*feed->next_poll_at, feed->failures, feed->last_error, feed->reason});
  }
  return store.write(std::move(change));
}

Entry with_found_image(const Store& store, const Url& url, Entry entry) {
  if (!entry.image_url.empty()) return entry;
  const auto name = joined(url.text(), entry.key);
  entry.image_url =
      store.read<std::string>(shard_of(url.host()), Table::found_image, name).value_or("");
  return entry;
}

ListedEntries listed_entries(const Store& store, const Url& url, std::size_t skip,
                             std::size_t most_entries, std::size_t most_bytes) {
  const auto shard = shard_of(url.host());
  const auto seen = load_seen(store, url).entries;
  std::vector<Entry> entries;
  std::size_t bytes = 0;
  for (auto index = skip; index < seen.size() && seen[index].listed; ++index) {
    if (entries.size() >= most_entries || bytes >= most_bytes) return {std::move(entries), true};
    if (auto entry = entry_rows::read(store.disk(), shard, joined(url.text(), seen[index].key))) {
      bytes += approximate_size(*entry);
      entries.push_back(with_found_image(store, url, std::move(*entry)));
    }
  }
  return {std::move(entries)};
}

}  // namespace serene
