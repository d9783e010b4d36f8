#include <fmt/format.h>

#include <set>

#include "actors/control/routing.hpp"
#include "actors/control/shown_feed.hpp"
#include "actors/feed/schedule.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/packed_prior.hpp"
#include "actors/subscriptions/requested.hpp"
#include "messages/commands/bulk.hpp"
#include "storage/instruction_rows.hpp"

// The commands that begin, change and end subscriptions.
namespace serene {
namespace {

void serve_subscribe(const Call<SubscribeFeed>& call);

// Changes the settings that the request gives, and answers with the feed.
template <class C>
void edit_and_show(const Call<C>& call, const Url& name,
                   const std::optional<std::string>& sealed = {}) {
  const auto plan = [name, sealed, edit = call.request.settings, node = call.self.shared_node()] {
    const auto before = load_subscription(node->store, name);
    if (!before) return SubscriptionChange{};
    auto after = edited(*before, edit);
    after.sealed = sealed.value_or(after.sealed);
    return encode(*before) == encode(after) ? SubscriptionChange{}
                                            : SubscriptionChange{.added = {{name, after}}};
  };
  call.self.ask(
      ChangeSubscriptions{.shard = home_of(name), .plan = plan},
      call.template then<std::size_t>([name](const auto& asked, std::size_t /*changed*/) {
        // It was unsubscribed meanwhile, so this subscription comes after that.
        if constexpr (std::is_same_v<C, SubscribeFeed>) {
          if (!load_subscription(asked.node().store, name)) return serve_subscribe(asked);
        }
        asked.answer(describe_feed(asked.node(), name, subscribed_feed(asked.node(), name)));
      }));
}

void route_set(const Call<SetFeed>& call) {
  value_or_throw(check_edit(call.request.settings, call.node().settings().fetch));
  to_url_owner(call);
}

// The owner's part of `subscribe`, which is repeated if its answer is lost.
struct AddOneFeed {
  static constexpr std::string_view command = "add one feed";
  using Row = SubscribeFeed::Row;
  SubscribeFeed subscribe;
  Time asked_at;
  SERENE_FIELDS(subscribe, asked_at)
};

void route_subscribe(const Call<SubscribeFeed>& call) {
  value_or_throw(check_edit(call.request.settings, call.node().settings().fetch));
  pass_to_owner(call, command_of(AddOneFeed{call.request, call.self.now()}),
                home_of(call.request.url));
}

// What the feed's subscription has become, if it has changed since that time.
auto change_since(const Store& store, const Url& url, Time time) {
  auto last = instruction_rows::read(store, home_of(url), {Subject::Kind::feed, url.text()});
  if (last && Time{Duration{last->stamp}} < time) last.reset();
  return last;
}

void add_feed_if_new(const Call<SubscribeFeed>& call, std::size_t /*changed*/) {
  const auto feed =
      requested_subscription(call.node().settings(), call.request.url, call.request.settings);
  const auto stored = load_subscription(call.node().store, feed.url);
  const auto sealed =
      stored ? std::optional{merged_secret(call.node().settings(), *stored, feed.subscription)}
             : std::nullopt;
  call.self.ask(Subscribe{feed.url, feed.subscription},
                call.then<Nothing>([name = feed.url, sealed](const auto& asked, Nothing) {
                  edit_and_show(asked, name, sealed);
                }));
}

// Whether the feed is subscribed already can be told only once no earlier change is in doubt.
void serve_subscribe(const Call<SubscribeFeed>& call) {
  call.self.ask(ChangeSubscriptions{home_of(call.request.url)},
                call.then<std::size_t>(add_feed_if_new));
}

// A lost attempt may have subscribed the feed, and a refusal would say that nothing had changed.
void serve_add_one(const Call<AddOneFeed>& call) {
  const auto& request = call.request;
  if (call.self.now() < request.asked_at + call.node().environment.timing.check_every / 5)
    return serve_subscribe({call, request.subscribe});
  const auto name = requested_subscription(call.node().settings(), request.subscribe.url,
                                           request.subscribe.settings)
                        .url;
  const auto respond = [call, name](Result<std::string> reply) {
    const auto change = change_since(call.node().store, name, call.request.asked_at - 1s);
    if (reply || is_our_fault(reply.error().code) || !change || change->ended)
      return call.respond(std::move(reply));
    call.respond(
        fail(ErrorCode::unavailable,
             "the feed is now subscribed, but has no entries yet: " + reply.error().message));
  };
  serve_subscribe({{call.self, call.shards, respond}, request.subscribe});
}

void serve_set(const Call<SetFeed>& call) {
  const auto& [name, edit] = call.request;
  const auto before = load_subscription(call.node().store, name);
  if (!before || (!edit.auth && !edit.secret_url)) return edit_and_show(call, name);
  edit_and_show(call, name, resealed(call.node().settings(), *before, edit));
}

// The owner's part of `unsubscribe`, which is repeated if its answer is lost.
struct RemoveFeed {
  static constexpr std::string_view command = "remove feed";
  using Row = UnsubscribeFeed::Row;
  Url url;
  Time asked_at;
  SERENE_FIELDS(url, asked_at)
};

void route_unsubscribe(const Call<UnsubscribeFeed>& call) {
  const auto& url = call.request.url;
  pass_to_owner(call, command_of(RemoveFeed{url, call.self.now()}), home_of(url));
}

void serve_remove(const Call<RemoveFeed>& call) {
  const auto& url = call.request.url;
  call.self.ask(ChangeSubscriptions{home_of(url), {.removed = {url}}},
                call.then<std::size_t>([](const auto& asked, std::size_t removed) {
                  const auto& [name, asked_at] = asked.request;
                  // A repeat comes late enough to allow for the nodes' clocks differing a little.
                  const auto leeway = std::min<Duration>(asked.self.now() - asked_at, 1s);
                  const auto change = change_since(asked.node().store, name, asked_at - leeway);
                  if (removed == 0 && !(change && change->ended))
                    throw Failure{not_subscribed(name).value()};
                  asked.answer({name});
                }));
}

void route_add(const Call<AddFeeds>& call) {
  if (call.request.urls.size() > largest_import) {
    throw Failure{ErrorCode::too_large,
                  fmt::format("import at most {} URLs at a time", largest_import)};
  }
  std::set<Shard> shards;
  for (const auto& url : call.request.urls) shards.insert(home_of(url));
  ask_owners(call, call.request, {shards.begin(), shards.end()}, Unserved::wait,
             [](const auto& asked, auto gathered) {
               AddedFeeds all;
               for (auto& part : gathered.parts) {
                 auto& some = part.rows.at(0);
                 std::ranges::copy(some.new_ones, std::back_inserter(all.new_ones));
                 all.private_names.merge(some.private_names);
                 all.refusals.merge(some.refusals);
               }
               all.added = all.new_ones.size();
               all.already = asked.request.urls.size() - all.added - all.refusals.size();
               asked.answer(std::move(all));
             });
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

struct ImportProgress {
  std::map<Shard, SubscriptionChange> changes;
  std::map<std::string, std::size_t> first_index;  // by name
  std::set<std::size_t> new_ones;  // the subscriptions actor writes it, before its last answer
  AddedFeeds outcome;
  std::size_t unanswered = 0;
};

void serve_add(const Call<AddFeeds>& call) {
  if (!call.request.details.empty()) require_room_for_priors(call.node());
  const auto progress = std::make_shared<ImportProgress>();
  for (const Shard shard : call.shards) progress->changes[shard];
  const auto& urls = call.request.urls;
  for (std::size_t index = 0; index < urls.size(); ++index) {
    const auto change = progress->changes.find(home_of(urls[index]));
    if (change == progress->changes.end()) continue;
    auto feed = attempt([&] { return imported_subscription(call.node(), call.request, index); });
    if (!feed) {
      progress->outcome.refusals[index] = feed.error().message;
      continue;
    }
    if (is_private_name(feed->url)) progress->outcome.private_names[index] = feed->url.text();
    progress->first_index.emplace(feed->url.text(), index);
    change->second.added.push_back(std::move(*feed));
  }
  progress->unanswered = progress->changes.size();
  // One copy of the call serves every shard, since it holds all the URLs.
  const auto count = std::make_shared<Then<std::size_t>>(
      call.then<std::size_t>([progress](const auto& asked, std::size_t /*added*/) {
        if (--progress->unanswered > 0) return;
        progress->outcome.new_ones.assign(progress->new_ones.begin(), progress->new_ones.end());
        asked.answer(progress->outcome);
      }));
  for (const Shard shard : call.shards) {
    const auto plan = [progress, shard, node = call.self.shared_node()] {
      auto change = what_is_new(node->store, progress->changes.at(shard));
      for (const auto& feed : change.added)
        progress->new_ones.insert(progress->first_index.at(feed.url.text()));
      // A feed that has not been polled yet can still use what its line knows.
      for (const auto& [url, subscription, prior] : progress->changes.at(shard).added) {
        const auto feed = prior.empty() ? std::nullopt : load_feed(node->store, url);
        if (feed && feed->recent.empty())
          change.added.push_back({url, load_subscription(node->store, url).value(), prior});
      }
      return change;
    };
    call.self.ask(ChangeSubscriptions{.shard = shard, .plan = plan},
                  [count](const Result<std::size_t>& added) { (*count)(added); });
  }
}

}  // namespace

CommandHandlers subscription_commands() {
  return {
      handler<SubscribeFeed>(route_subscribe, nullptr),
      handler<AddOneFeed>(nullptr, serve_add_one),
      handler<SetFeed>(route_set, serve_set),
      handler<UnsubscribeFeed>(route_unsubscribe, nullptr),
      handler<RemoveFeed>(nullptr, serve_remove),
      handler<AddFeeds>(route_add, serve_add),
  };
}

}  // namespace serene
