#include "actors/feed/feed_view.hpp"

#include "actors/feed/private_view.hpp"

#include "actors/feed/stored_feed.hpp"
#include "actors/feed/warnings.hpp"
#include "actors/host/host_name.hpp"
#include "actors/websub/hub_leases.hpp"
#include "model/private_name.hpp"
#include "polling/schedule.hpp"

namespace serene {

view::Feed describe_feed(const Vantage& from, const Url& url, const FeedRecord& feed) {
  const auto search = from.store.read<IconSearch>(home_of(url), Table::icon_search, url.text());
  const auto subscription = load_subscription(from.store, url).value_or(Subscription{});
  const auto intervals = intervals_for(subscription, from.settings.fetch);
  view::Feed shown{
      .url = url,
      .fetch_url = fetch_url_of(feed, url),
      .title = feed.title,
      .site_url = feed.site_url,
      .icon_url = search && search->searched_at ? search->icon_url : feed.declared_icon,
      .status = feed.status,
      .node = from.node_name,
      .etag = feed.validators.etag,
      .last_modified = feed.validators.last_modified,
      .failures = feed.failures,
      .next_poll_at = feed.next_poll_at,
      .next_poll_reason = explain_next_poll(feed, intervals, from.now),
      .interval_seconds = normal_interval(feed, intervals) / 1s,
      .priority = subscription.priority,
      .self_url = feed.self_url,
      .hubs = feed.hubs,
      .warnings = warnings_of(feed),
      .details = {feed.details},
      .same_as = feed.same_as,
      .private_ = is_private_name(url)};
  if (subscription.is_mirrored())
    shown.wanted_by = subscription.mirror_only ? view::WantedBy::mirror : view::WantedBy::both;
  if (subscription.min_interval) shown.min_interval = spell_exactly(*subscription.min_interval);
  if (subscription.max_interval) shown.max_interval = spell_exactly(*subscription.max_interval);
  if (const auto lease = load_hub_lease(from.store, feed.push.token)) {
    if (from.now < lease->expires_at) shown.push = {lease->hub, lease->expires_at};
    shown.push_error = lease->error;
  }
  if (!feed.recent.empty()) shown.last_poll_at = feed.recent.back().at;
  if (feed.last_error) {
    shown.last_error = view_of(*feed.last_error);
    shown.last_error->retry_at.reset();  // next_poll_at says it better
  }
  if (shown.private_) conceal(shown, subscription, from.settings);
  return shown;
}

void announce_changes(Change& change, const Vantage& from, const Url& url, const FeedRecord& before,
                      const FeedRecord& feed) {
  std::vector<std::string> changed;
  const auto compare = [&changed](const char* member, const auto& then, const auto& now) {
    if (then != now) changed.emplace_back(member);
  };
  compare("status", before.status, feed.status);
  compare("fetch_url", before.moved_to, feed.moved_to);
  compare("title", before.title, feed.title);
  compare("site_url", before.site_url, feed.site_url);
  compare("description", before.details.description, feed.details.description);
  compare("language", before.details.language, feed.details.language);
  // The query of a picture is often a signature.
  const auto file_of = [](std::string_view image) { return image.substr(0, image.find('?')); };
  compare("image_url", file_of(before.details.image_url), file_of(feed.details.image_url));
  compare("same_as", before.same_as, feed.same_as);
  if (changed.empty()) return;
  change.log({.at = from.now,
              .type = Event::Type::feed,
              .feed_url = url.text(),
              .url = fetch_url_of(feed, url),
              .status = feed.status,
              .feed = encode(describe_feed(from, url, feed)),
              .changed = std::move(changed)});
}

}  // namespace serene
