#include <fmt/format.h>

#include <set>

#include "actors/commands/routing.hpp"
#include "actors/commands/shown_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/packed_prior.hpp"
#include "actors/subscriptions/requested.hpp"
#include "messages/commands/bulk.hpp"
#include "polling/schedule.hpp"
#include "storage/instruction_rows.hpp"

// The commands that begin, change and end subscriptions.
namespace serene {
namespace {

Task<EncodedReply> route_set(const Call<SetFeed>& call) {
  value_or_throw(check_edit(call.request.settings, call.node().settings().fetch));
  if (const auto& target = call.request.settings.fetch_url;
      target && *target && (is_private_name(call.request.url) || is_private_name(**target)))
    throw Failure{ErrorCode::usage, "a private feed moves with secret_url, not with fetch_url"};
  return to_url_owner(call);
}

// The owner's part of `subscribe`, which is repeated if its answer is lost.
struct AddOneFeed {
  static constexpr std::string_view command = "add one feed";
  using Row = SubscribeFeed::Row;
  SubscribeFeed subscribe;
  Time asked_at;
  SERENE_FIELDS(subscribe, asked_at)
};

Task<EncodedReply> route_subscribe(const Call<SubscribeFeed>& call) {
  value_or_throw(check_edit(call.request.settings, call.node().settings().fetch));
  return pass_to_owner(call, command_of(AddOneFeed{call.request, call.self.now()}),
                       home_of(call.request.url));
}

// What the feed's subscription has become, if it has changed since that time.
auto change_since(const Store& store, const Url& url, Time time) {
  auto last = instruction_rows::read(store, home_of(url), {Subject::Kind::feed, url.text()});
  if (last && Time{Duration{last->stamp}} < time) last.reset();
  return last;
}

Task<Reply<view::Feed>> subscribe(const BasicCall& call, const SubscribeFeed& request) {
  const auto& node = call.node();
  const auto shard = home_of(request.url);
  while (true) {
    // Whether the feed is subscribed already can be told only once no earlier change is in doubt.
    co_await call.ask(ChangeSubscriptions{shard});
    const auto feed = requested_subscription(node.settings(), request.url, request.settings);
    FeedEdit edit{feed.url, request.settings};
    if (const auto stored = load_subscription(node.store, feed.url))
      edit.sealed = merged_secret(node.settings(), *stored, feed.subscription);
    co_await call.ask(Subscribe{feed.url, feed.subscription});
    SubscriptionChange change{.edited = {edit}};
    if (request.settings.url_is_secret) change.unmirrored = {request.url};
    co_await call.ask(ChangeSubscriptions{shard, std::move(change)});
    // If it was unsubscribed meanwhile, this subscription comes after that. The feed's actor may
    // erase the record at any moment, so it is read only once.
    const auto record = load_feed(node.store, feed.url);
    if (record && is_subscribed(node.store, feed.url))
      co_return {{describe_feed(node, feed.url, *record)}};
  }
}

// A lost attempt may have subscribed the feed, and a refusal would say that nothing had changed.
Task<ReplyTo<AddOneFeed>> serve_add_one(const Call<AddOneFeed>& call) {
  const auto& node = call.node();
  const auto& [request, asked_at] = call.request;
  const bool may_be_repeat = node.now() >= asked_at + node.environment.timing.check_every / 5;
  auto reply = co_await result_of(subscribe(call, request));
  if (reply || !may_be_repeat || is_our_fault(reply.error().code))
    co_return value_or_throw(std::move(reply));
  const auto name = requested_subscription(node.settings(), request.url, request.settings).url;
  const auto change = change_since(node.store, name, asked_at - 1s);
  if (!change || change->ended || change->subscription.mirror_only) throw Failure{reply.error()};
  throw Failure{ErrorCode::unavailable,
                "the feed is now subscribed, but has no entries yet: " + reply.error().message};
}

Task<ReplyTo<SetFeed>> serve_set(const Call<SetFeed>& call) {
  const auto& [name, settings] = call.request;
  FeedEdit edit{name, settings};
  const auto before = load_subscription(call.node().store, name);
  if (before && (settings.auth || settings.secret_url))
    edit.sealed = resealed(call.node().settings(), *before, settings);
  co_await call.ask(ChangeSubscriptions{home_of(name), {.edited = {edit}}});
  co_return {{describe_feed(call.node(), name, subscribed_feed(call.node(), name))}};
}

// The owner's part of `unsubscribe`, which is repeated if its answer is lost.
struct RemoveFeed {
  static constexpr std::string_view command = "remove feed";
  using Row = UnsubscribeFeed::Row;
  Url url;
  Time asked_at;
  SERENE_FIELDS(url, asked_at)
};

Task<EncodedReply> route_unsubscribe(const Call<UnsubscribeFeed>& call) {
  const auto& url = call.request.url;
  return pass_to_owner(call, command_of(RemoveFeed{url, call.self.now()}), home_of(url));
}

Task<ReplyTo<RemoveFeed>> serve_remove(const Call<RemoveFeed>& call) {
  const auto& [url, asked_at] = call.request;
  const auto removed = co_await call.ask(ChangeSubscriptions{home_of(url), {.removed = {url}}});
  // A repeat comes late enough to allow for the nodes' clocks differing a little.
  const auto leeway = std::min<Duration>(call.self.now() - asked_at, 1s);
  const auto change = change_since(call.node().store, url, asked_at - leeway);
  if (removed.empty() && !(change && change->ended)) throw Failure{not_subscribed(url).value()};
  co_return call.reply_with({url});
}

std::vector<Shard> homes_of(const std::vector<Url>& urls) {
  std::set<Shard> shards;
  for (const auto& url : urls) shards.insert(home_of(url));
  return {shards.begin(), shards.end()};
}

Task<ReplyTo<RemoveFeeds>> route_remove_many(const Call<RemoveFeeds>& call) {
  const auto gathered =
      co_await ask_owners(call, call.request, homes_of(call.request.urls), Unserved::wait);
  std::size_t removed = 0;
  for (const auto& part : gathered.parts) removed += part.rows.at(0);
  co_return call.reply_with(removed);
}

Task<ReplyTo<RemoveFeeds>> serve_remove_many(const Call<RemoveFeeds>& call) {
  std::map<Shard, std::vector<Url>> by_shard;
  for (const auto& url : call.request.urls) by_shard[home_of(url)].push_back(url);
  std::vector<Task<ChangeSubscriptions::Answer>> removing;
  removing.reserve(call.shards.size());
  for (const Shard shard : call.shards)
    removing.push_back(
        call.ask(ChangeSubscriptions{shard, {.removed = std::move(by_shard[shard])}}));
  std::size_t removed = 0;
  for (const auto& names : co_await when_all(std::move(removing))) removed += names.size();
  co_return call.reply_with(removed);
}

Task<ReplyTo<AddFeeds>> route_add(const Call<AddFeeds>& call) {
  if (call.request.urls.size() > largest_import) {
    throw Failure{ErrorCode::too_large,
                  fmt::format("import at most {} URLs at a time", largest_import)};
  }
  auto gathered =
      co_await ask_owners(call, call.request, homes_of(call.request.urls), Unserved::wait);
  AddedFeeds all;
  for (auto& part : gathered.parts) {
    auto& some = part.rows.at(0);
    std::ranges::copy(some.new_ones, std::back_inserter(all.new_ones));
    all.private_names.merge(some.private_names);
    all.refusals.merge(some.refusals);
  }
  all.added = all.new_ones.size();
  all.already = call.request.urls.size() - all.added - all.refusals.size();
  co_return call.reply_with(std::move(all));
}

FeedSubscription imported_subscription(const Context& node, const AddFeeds& batch,
                                       std::size_t index) {
  const auto details = batch.details.find(index);
  if (details == batch.details.end())
    return requested_subscription(node.settings(), batch.urls[index], {});
  auto feed = requested_subscription(node.settings(), batch.urls[index], details->second.settings);
  auto prior = details->second.prior;
  const auto latest = node.now() + intervals_for(feed.subscription, node.settings().fetch).longest;
  if (prior.next_poll_at > latest) prior.next_poll_at = latest;
  // A time in the future would hide what is posted before the first poll.
  if (prior.known_until > node.now()) prior.known_until = node.now();
  feed.prior = packed(prior, feed.url, node.settings());
  return feed;
}

// What imports give waits in etcd for each feed's first poll, and a full etcd would stop takeovers.
void require_room_for_priors(const Context& node) {
  constexpr std::int64_t bytes_for_each_shard = 2'000'000;
  std::int64_t room = 0;
  for (const Shard shard : node.ownership.serving())
    room += bytes_for_each_shard - node.store.head(shard).prior_bytes;
  if (room >= 0) return;
  throw Failure{{ErrorCode::rate_limited,
                 "too many imported feeds are waiting for their first poll; import the same list "
                 "again when more of them have had it",
                 node.now() + 10min}};
}

Task<ReplyTo<AddFeeds>> serve_add(const Call<AddFeeds>& call) {
  if (!call.request.details.empty()) require_room_for_priors(call.node());
  AddedFeeds outcome;
  std::map<Shard, SubscriptionChange> changes;
  std::map<std::string, std::size_t> first_index;  // by name
  for (const Shard shard : call.shards) changes[shard];
  const auto& urls = call.request.urls;
  for (std::size_t index = 0; index < urls.size(); ++index) {
    const auto change = changes.find(home_of(urls[index]));
    if (change == changes.end()) continue;
    auto feed = attempt([&] { return imported_subscription(call.node(), call.request, index); });
    if (!feed) {
      outcome.refusals[index] = feed.error().message;
      continue;
    }
    if (is_private_name(feed->url)) outcome.private_names[index] = feed->url.text();
    if (const auto details = call.request.details.find(index);
        details != call.request.details.end() && details->second.settings.url_is_secret)
      change->second.unmirrored.push_back(urls[index]);
    first_index.emplace(feed->url.text(), index);
    change->second.added.push_back(std::move(*feed));
  }
  std::vector<Task<ChangeSubscriptions::Answer>> adding;
  adding.reserve(changes.size());
  for (auto& [shard, change] : changes)
    adding.push_back(call.ask(ChangeSubscriptions{shard, std::move(change)}));
  for (const auto& names : co_await when_all(std::move(adding))) {
    for (const auto& name : names) outcome.new_ones.push_back(first_index.at(name));
  }
  std::ranges::sort(outcome.new_ones);
  co_return call.reply_with(std::move(outcome));
}

}  // namespace

CommandHandlers subscription_commands() {
  return {
      handler<SubscribeFeed>(route_subscribe, nullptr),
      handler<AddOneFeed>(nullptr, serve_add_one),
      handler<SetFeed>(route_set, serve_set),
      handler<UnsubscribeFeed>(route_unsubscribe, nullptr),
      handler<RemoveFeed>(nullptr, serve_remove),
      handler<RemoveFeeds>(route_remove_many, serve_remove_many),
      handler<AddFeeds>(route_add, serve_add),
  };
}

}  // namespace serene
