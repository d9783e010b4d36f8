#pragma once

#include <optional>

#include "model/settings.hpp"
#include "util/enum_names.hpp"
#include "util/error.hpp"
#include "util/url.hpp"

namespace serene {

// Stored by number: append only.
enum class Priority : std::uint8_t { low, normal, high };

constexpr auto names_of(Priority /*priority*/) {
  return named("low", "normal", "high");
}

// What the application has asked of one feed, apart from all that polling learns. It is kept in
// etcd and in the store, and so survives a failover.
struct Subscription {
  std::optional<Duration> min_interval;
  std::optional<Duration> max_interval;
  Priority priority = Priority::normal;
  std::string sealed;  // the FeedSecret of a private feed
  SERENE_RECORD(min_interval, max_interval, priority, sealed)
};

// The value of an Authorization header.
struct Authorization {
  std::string header;
  SERENE_FIELDS(header)
};

// A change to some of a subscription's settings. An outer optional is empty for a setting that
// stays as it is, and an inner one for a setting that is cleared.
struct SubscriptionEdit {
  std::optional<std::optional<Duration>> min_interval;
  std::optional<std::optional<Duration>> max_interval;
  std::optional<std::optional<Priority>> priority;
  std::optional<std::optional<Authorization>> auth;
  bool url_is_secret = false;
  std::optional<Url> secret_url;  // in place of a private feed's
  SERENE_FIELDS(min_interval, max_interval, priority, auth, url_is_secret, secret_url)

  bool has_secret() const { return url_is_secret || secret_url || (auth && *auth); }
};

// What another fetcher knew of a feed.
struct PriorState {
  std::string etag;
  std::string last_modified;
  std::optional<Time> next_poll_at;
  std::vector<std::string> known_ids;
  std::string title;
  std::string site_url;
  std::optional<Time> news_after;  // these two as in FeedRecord
  bool rebuilt = false;
  SERENE_FIELDS(etag, last_modified, next_poll_at, known_ids, title, site_url, news_after, rebuilt)
};

// Fails with usage if the operator's settings do not allow the edit.
Result<Nothing> check_edit(const SubscriptionEdit& edit, const FetchSettings& settings);

// Leaves the secrets as they are.
Subscription edited(Subscription subscription, const SubscriptionEdit& edit);

}  // namespace serene
