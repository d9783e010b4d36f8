#pragma once

#include <string>
#include <vector>

#include "formats/identity/identity.hpp"
#include "storage/store.hpp"
#include "util/url.hpp"

// A subscribed feed's rows in the store.
namespace serene {

std::optional<Subscription> load_subscription(const Store& store, const Url& url);
std::optional<FeedRecord> load_feed(const Store& store, const Url& url);
// Whether the application has, as against only the mirror.
bool is_subscribed(const Store& store, const Url& url);
Seen load_seen(const Store& store, const Url& url);

inline tl::unexpected<Error> not_subscribed(const Url& url) {
  return fail(ErrorCode::not_found,
              url.text() + " is not subscribed; `feeds` lists those that are");
}

inline const std::string& fetch_url_of(const FeedRecord& feed, const Url& url) {
  return feed.moved_to.empty() ? url.text() : feed.moved_to;
}

// The address that we were given for it, as against any that redirects have led to.
inline const std::string& given_url_of(const FeedRecord& feed, const Url& url) {
  return feed.pointed_to.empty() ? url.text() : feed.pointed_to;
}

// Where its next poll begins.
inline const std::string& poll_url_of(const FeedRecord& feed, const Url& url) {
  return feed.asks_subscribed_url ? given_url_of(feed, url) : fetch_url_of(feed, url);
}

// Whether subscribing to it again needs no request: the application has its entries, and it is
// still polled.
bool is_added(const Store& store, const Url& url);

// Among its recent polls.
std::optional<Time> last_success_of(const FeedRecord& feed);

// The poll job that a feed's record calls for; none if the feed is gone.
std::optional<ScheduledJob> job_for(const FeedRecord& feed, const Url& url);

// Stores the record, and replaces the job that `before` called for with its own.
void save_feed(Change& change, const Url& url, const FeedRecord& before, const FeedRecord& feed);

// The backoff or Retry-After of a feed that is not subscribed, if that has not run out.
std::optional<OutstandingWait> outstanding_wait(const Store& store, const Url& url, Time now);

// What a first add answers at once: success if the feed is added, and the latest error while the
// feed may not be fetched.
std::optional<Result<Nothing>> answer_without_fetch(const Store& store, const Url& url, Time now);

// Keeps the feed, subscribed or not, from being fetched before the wait is over.
Result<bool> postpone_feed(Store& store, const Url& url, const OutstandingWait& wait);

// Adds a feed that is not there, due at a time or when its outstanding wait ends.
void add_feed(Change& change, const Store& store, const Url& url, const Subscription& subscription,
              Time due, const PriorState* prior = nullptr);

// In place of its seen entries.
void note_known_entries(Change& change, const Url& url, const PriorState& prior);

// For a feed that has not been polled yet. An import that was cut short may
// have added it bare.
Result<bool> adopt_prior_state(Store& store, const Url& url, const PriorState& prior);

// Erases all that is stored of a feed, bar its events and any backoff that it is in.
Result<bool> forget_feed(Store& store, const Url& url);

// With the image that its page gave, if the entry has none of its own.
Entry with_found_image(const Store& store, const Url& url, Entry entry);

struct ListedEntries {
  std::vector<Entry> entries;
  bool has_more = false;
};

// Some of the entries that the feed's latest document lists, in its order, and at least one.
ListedEntries listed_entries(const Store& store, const Url& url, std::size_t skip,
                             std::size_t most_entries, std::size_t most_bytes);

}  // namespace serene
