#include "actors/subscriptions/requested.hpp"

#include "net/signing/sealing.hpp"

namespace serene {
namespace {

std::string authorization_in(const SubscriptionEdit& edit) {
  return edit.auth && *edit.auth ? (*edit.auth)->header : "";
}

}  // namespace

FeedSubscription requested_subscription(const Settings& settings, const Url& url,
                                        const SubscriptionEdit& edit) {
  value_or_throw(check_edit(edit, settings.fetch));
  if (is_private_name(url)) {
    throw Failure{
        ErrorCode::usage,
        "that is the name of a private feed; subscribing takes its own URL, with auth or private"};
  }
  FeedSubscription feed{url, edited({}, edit)};
  if (!edit.has_secret()) return feed;
  const auto key = value_or_throw(load_sealing_key(settings.secrets));
  const FeedSecret secret{url, authorization_in(edit), edit.url_is_secret};
  feed.url = key.name_for(secret);
  feed.subscription.sealed = key.seal(secret);
  return feed;
}

std::string resealed(const Settings& settings, const Subscription& before,
                     const SubscriptionEdit& edit) {
  if (before.sealed.empty() && edit.has_secret()) {
    throw Failure{
        ErrorCode::usage,
        "a feed that is not private cannot become so; subscribe to it with auth or private"};
  }
  if (before.sealed.empty() || (!edit.auth && !edit.secret_url)) return before.sealed;
  const auto key = value_or_throw(load_sealing_key(settings.secrets));
  const auto known = value_or_throw(key.open(before.sealed));
  auto secret = known;
  if (edit.auth) secret.authorization = authorization_in(edit);
  if (edit.secret_url) {
    if (edit.secret_url->origin() != secret.url.origin()) {
      throw Failure{ErrorCode::usage, "secret_url must be at " + secret.url.origin()};
    }
    secret.url = *edit.secret_url;
    secret.url_is_secret = true;
  }
  // Each sealing differs, and only a secret that is really new earns a try during a backoff.
  const bool is_same = secret.url == known.url && secret.authorization == known.authorization &&
                       secret.url_is_secret == known.url_is_secret;
  return is_same ? before.sealed : key.seal(secret);
}

std::string merged_secret(const Settings& settings, const Subscription& stored,
                          const Subscription& asked) {
  if (stored.sealed == asked.sealed) return stored.sealed;
  const auto key = value_or_throw(load_sealing_key(settings.secrets));
  const auto known = value_or_throw(key.open(stored.sealed));
  const auto given = value_or_throw(key.open(asked.sealed));
  if (key.name_for(known) != key.name_for(given)) {
    throw Failure{ErrorCode::usage,
                  "the feed's credentials have been replaced since it was subscribed with these"};
  }
  return given.url_is_secret && !known.url_is_secret ? asked.sealed : stored.sealed;
}

}  // namespace serene
