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
  std::string sealed;        // the FeedSecret of a private feed
  std::string fetch_url;     // where it has moved without a redirect
  std::string mirrored_by;   // the name of the token that brought it into the mirror, if one has
  bool mirror_only = false;  // the application has not subscribed to it
  SERENE_RECORD(min_interval, max_interval, priority, sealed, fetch_url, mirrored_by, mirror_only)

  bool is_mirrored() const { return !mirrored_by.empty(); }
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
  std::optional<std::optional<Url>> fetch_url;
  SERENE_FIELDS(min_interval, max_interval, priority, auth, url_is_secret, secret_url, fetch_url)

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
  std::optional<Time> known_until;
  SERENE_FIELDS(etag, last_modified, next_poll_at, known_ids, title, site_url, news_after, rebuilt,
                known_until)
};

// Fails with usage if the operator's settings do not allow the edit.
Result<Nothing> check_edit(const SubscriptionEdit& edit, const FetchSettings& settings);

// Leaves the secrets as they are.
Subscription edited(Subscription subscription, const SubscriptionEdit& edit);

// A feed's subscription once it has been asked for again. That changes it only if the application
// joins the mirror, or the mirror the application.
Subscription shared(Subscription stored, const Subscription& asked);

}  // namespace serene
