#include <fmt/core.h>

#include <set>

#include "actors/control/paging.hpp"
#include "actors/feed/pushes.hpp"
#include "actors/feed/schedule.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/feed/warnings.hpp"
#include "actors/host/host_name.hpp"
#include "base/text.hpp"
#include "messages/commands/feeds.hpp"
#include "messages/commands/hosts.hpp"

namespace serene {
namespace {

constexpr std::size_t largest_import = 10'000;
constexpr std::size_t page_bytes = 8'000'000;

view::Feed describe_feed(const Context& node, const Url& url, const FeedRecord& feed) {
  const auto search = node.store.read<IconSearch>(home_of(url), Table::icon_search, url.text());
  const auto subscription = load_subscription(node.store, url).value_or(Subscription{});
  const auto intervals = intervals_for(subscription, node.settings.fetch);
  view::Feed shown{
      .url = url,
      .fetch_url = fetch_url_of(feed, url),
      .title = feed.title,
      .site_url = feed.site_url,
      .icon_url = search && search->searched_at ? search->icon_url : feed.declared_icon,
      .status = feed.status,
      .node = node.self.name,
      .etag = feed.validators.etag,
      .last_modified = feed.validators.last_modified,
      .failures = feed.failures,
      .next_poll_at = feed.next_poll_at,
      .next_poll_reason = explain_next_poll(feed, intervals, node.now()),
      .interval_seconds = normal_interval(feed, intervals) / 1s,
      .priority = subscription.priority,
      .self_url = feed.self_url,
      .hubs = feed.hubs,
      .warnings = warnings_of(feed, node.now())};
  if (subscription.min_interval) shown.min_interval = spell_exactly(*subscription.min_interval);
  if (subscription.max_interval) shown.max_interval = spell_exactly(*subscription.max_interval);
  if (const auto expiry = lease_expiry(feed, node.store, node.now()))
    shown.push = {feed.push.hub, *expiry};
  if (!feed.recent.empty()) shown.last_poll_at = feed.recent.back().at;
  if (feed.last_error) shown.last_error = {feed.last_error->code, feed.last_error->message};
  return shown;
}

FeedRecord subscribed_feed(const Context& node, const Url& url) {
  auto feed = load_feed(node.store, url);
  if (!feed) throw Failure{not_subscribed(url).value()};
  return std::move(*feed);
}

// Changes the settings that the request gives, and answers with the feed.
template <class C>
void edit_and_show(const Call<C>& call) {
  const auto& url = call.request.url;
  const auto plan = [url, edit = call.request.settings, node = call.self.shared_node()] {
    const auto before = load_subscription(node->store, url);
    if (!before || encode(*before) == encode(edited(*before, edit))) return SubscriptionChange{};
    return SubscriptionChange{.added = {{url, edited(*before, edit)}}};
  };
  call.self.ask(ChangeSubscriptions{.shard = home_of(url), .plan = plan},
                call.template then<std::size_t>([](const auto& asked, std::size_t /*changed*/) {
                  const auto& feed_url = asked.request.url;
                  asked.answer(describe_feed(asked.node(), feed_url,
                                             subscribed_feed(asked.node(), feed_url)));
                }));
}

template <class C>
void route_settings(const Call<C>& call) {
  value_or_throw(check_edit(call.request.settings, call.node().settings.fetch));
  to_url_owner(call);
}

void add_feed_if_new(const Call<SubscribeFeed>& call, std::size_t /*changed*/) {
  call.self.ask(Subscribe{call.request.url, edited({}, call.request.settings)},
                call.then<Nothing>([](const auto& asked, Nothing) { edit_and_show(asked); }));
}

// Whether the feed is subscribed already can be told only once no earlier change is in doubt.
void serve_subscribe(const Call<SubscribeFeed>& call) {
  call.self.ask(ChangeSubscriptions{home_of(call.request.url)},
                call.then<std::size_t>(add_feed_if_new));
}

void serve_unsubscribe(const Call<UnsubscribeFeed>& call) {
  const auto& url = call.request.url;
  call.self.ask(ChangeSubscriptions{home_of(url), {.removed = {url}}},
                call.then<std::size_t>([](const auto& asked, std::size_t removed) {
                  if (removed == 0) throw Failure{not_subscribed(asked.request.url).value()};
                  asked.answer({asked.request.url});
                }));
}

void serve_refresh(const Call<RefreshFeed>& call) {
  call.self.ask(Refresh{call.request.url}, call.then<Nothing>([](const auto& asked, Nothing) {
    const auto feed = subscribed_feed(asked.node(), asked.request.url);
    Reply<view::Feed> reply{{describe_feed(asked.node(), asked.request.url, feed)}};
    if (feed.status == FeedStatus::backoff && feed.next_poll_at > asked.self.now()) {
      reply.warnings.emplace_back("the feed is in backoff, which a refresh does not shorten");
    }
    asked.reply(reply);
  }));
}

void serve_preview(const Call<PreviewFeed>& call) {
  call.self.ask(
      Preview{call.request.url}, call.then<Previewed>([](const auto& asked, Previewed preview) {
        Reply<view::Preview> reply{{{preview.from_store, std::move(preview.entries)}}};
        if (preview.cut_short)
          reply.warnings.emplace_back("the feed is large, so only its first entries are shown");
        asked.reply(reply);
      }));
}

void serve_feed(const Call<ExplainFeed>& call) {
  const auto& node = call.node();
  const auto& url = call.request.url;
  const auto feed = subscribed_feed(node, url);
  const auto job = job_for(feed, url);
  view::ExplainedFeed explained{.feed = {describe_feed(node, url, feed)},
                                .host = host_of(node.settings, job ? job->host : url.host()),
                                .waiting_for = node.blocked_reason().value_or("")};
  for (const auto& poll : feed.recent) {
    const auto* const success = poll.entries > 0 ? "changed" : "unchanged";
    explained.recent_polls.push_back({poll.at, unless_zero(poll.status),
                                      std::string{poll.error ? name_of(*poll.error) : success},
                                      poll.entries});
  }
  call.answer(std::move(explained));
}

std::string wait_at_host(const view::ExplainedFeed& explained, const view::Host& host, Time now) {
  if (host.paused_until) return "its host, which is paused: " + host.pause_reason;
  const bool due = explained.feed.next_poll_at.value_or(end_of_time) <= now;
  if (!due || !explained.waiting_for.empty()) return explained.waiting_for;
  return fmt::format("its turn at its host: {} queued, {} s apart", host.queued,
                     std::chrono::duration<double>{host.spacing}.count());
}

// A feed whose time has passed waits for its host, which may be on another node.
void add_wait_at_host(const Call<ExplainFeed>& call, view::ExplainedFeed feed) {
  ask_owners(call, ExplainHost{url_of("http://" + feed.host)}, {shard_of(feed.host)},
             Unserved::skip, [feed](const auto& asked, const auto& hosts) mutable {
               feed.waiting_for =
                   hosts.parts.empty()
                       ? "the node that owns its host, which is out of reach"
                       : wait_at_host(feed, hosts.parts.front().rows.at(0).host, asked.self.now());
               asked.answer(feed);
             });
}

void route_feed(const Call<ExplainFeed>& call) {
  ask_owners(call, call.request, {home_of(call.request.url)}, Unserved::wait,
             [](const auto& asked, const auto& found) {
               add_wait_at_host(asked, found.parts.front().rows.at(0));
             });
}

void route_feeds(const Call<ListFeeds>& call) {
  const auto& settings = call.node().settings;
  const auto& owner = call.request.node;
  if (!owner.empty() && std::ranges::count(settings.nodes, owner, &NodeSettings::name) == 0) {
    throw Failure{ErrorCode::usage, "no node is named " + in_quotes(owner)};
  }
  const auto& host = call.request.host;
  const bool in_one_shard =
      host && std::ranges::count(settings.host_groups, host->host(), &HostGroup::suffix) == 0;
  auto shards = in_one_shard ? std::vector{home_of(*host)} : all_shards();
  std::erase_if(shards, [&](Shard shard) {
    return !owner.empty() && call.node().ownership.owner(shard) != owner;
  });
  page_through(call, std::move(shards));
}

void serve_feeds(const Call<ListFeeds>& call) {
  const auto& wanted = call.request;
  const auto is_on_host = [&](const Url& url) {
    return url.host() == wanted.host->host() ||
           host_of(call.node().settings, url.host()) == wanted.host->host();
  };
  list_table(call, Table::feed, [&](auto name, auto value) -> std::optional<view::Feed> {
    const auto feed = decode<FeedRecord>(value);
    if (wanted.status && feed.status != wanted.status) return std::nullopt;
    const auto url = url_of(name);
    if (wanted.host && !is_on_host(url)) return std::nullopt;
    return describe_feed(call.node(), url, feed);
  });
}

void route_add(const Call<AddFeeds>& call) {
  if (call.request.urls.size() > largest_import) {
    throw Failure{ErrorCode::too_large,
                  fmt::format("import at most {} URLs at a time", largest_import)};
  }
  std::set<Shard> shards;
  for (const auto& url : call.request.urls) shards.insert(home_of(url));
  ask_owners(call, call.request, {shards.begin(), shards.end()}, Unserved::wait,
             [](const auto& asked, const auto& gathered) {
               std::size_t added = 0;
               for (const auto& part : gathered.parts) added += part.rows.at(0).added;
               asked.answer({added, asked.request.urls.size() - added});
             });
}

void serve_add(const Call<AddFeeds>& call) {
  std::map<Shard, SubscriptionChange> changes;
  for (const Shard shard : call.shards) changes[shard];
  for (const auto& url : call.request.urls) {
    if (changes.contains(home_of(url))) changes[home_of(url)].added.push_back({url});
  }
  const auto totals = std::make_shared<view::ImportTotals>();
  const auto unanswered = std::make_shared<std::size_t>(changes.size());
  // One copy of the call serves every shard, since it holds all the URLs.
  const auto count = std::make_shared<Then<std::size_t>>(
      call.then<std::size_t>([totals, unanswered](const auto& asked, std::size_t added) {
        totals->added += added;
        if (--*unanswered == 0) asked.answer(*totals);
      }));
  for (auto& [shard, change] : changes) {
    call.self.ask(ChangeSubscriptions{shard, std::move(change)},
                  [count](const Result<std::size_t>& added) { (*count)(added); });
  }
}

void serve_entries(const Call<ListEntries>& call) {
  const auto& url = call.request.url;
  subscribed_feed(call.node(), url);
  const auto after = from_cursor(call.request.after);
  const auto skip = after.empty() ? 0 : decode<std::size_t>(after);
  auto listed =
      listed_entries(call.node().store, url, skip, page_size(call.request.limit), page_bytes);
  Reply<Entry> page{std::move(listed.entries)};
  if (listed.has_more) page.cursor = to_cursor(encode(skip + page.rows.size()));
  call.reply(page);
}

}  // namespace

CommandHandlers feed_commands() {
  return {
      handler<SubscribeFeed>(route_settings, serve_subscribe),
      handler<SetFeed>(route_settings, edit_and_show),
      handler<UnsubscribeFeed>(to_url_owner, serve_unsubscribe),
      handler<RefreshFeed>(to_url_owner, serve_refresh),
      handler<PreviewFeed>(to_url_owner, serve_preview),
      handler<AddFeeds>(route_add, serve_add),
      handler<ListEntries>(to_url_owner, serve_entries),
      handler<ExplainFeed>(route_feed, serve_feed),
      handler<ListFeeds>(route_feeds, serve_feeds),
  };
}

}  // namespace serene
