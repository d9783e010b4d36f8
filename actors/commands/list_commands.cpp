#include <set>

#include "actors/commands/paging.hpp"
#include "actors/commands/shown_feed.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "storage/entry_rows.hpp"
#include "util/text.hpp"

// The commands that go through all subscriptions.
namespace serene {
namespace {

Task<ReplyTo<ListFeeds>> route_feeds(const Call<ListFeeds>& call) {
  const auto& owner = call.request.node;
  if (!owner.empty() &&
      std::ranges::count(call.node().settings().nodes, owner, &NodeSettings::name) == 0) {
    throw Failure{ErrorCode::usage,
                  "no node is named " + in_quotes(owner) + "; `nodes` lists them"};
  }
  auto shards = all_shards();
  std::erase_if(shards, [&](Shard shard) {
    return !owner.empty() && call.node().ownership.owner(shard) != owner;
  });
  return page_through(call, std::move(shards));
}

// A feed that has moved to a host stays in its own shard, where that host's queue finds it.
void scan_moved_feeds(const Store& store, Shard shard, const std::string& host,
                      const Disk::Visit& visit, std::string_view after) {
  std::set<std::string> keys;
  store.scan(host_queue_of({shard, JobKind::poll, host}),
             [&](std::string_view job, auto /*demand*/) {
               keys.insert(key_of(shard, Table::feed, job_in(job).subject));
               return true;
             });
  for (auto key = keys.upper_bound(std::string{after}); key != keys.end(); ++key) {
    if (const auto record = store.disk().get(*key); record && !visit(*key, *record)) return;
  }
}

ReplyTo<ListFeeds> serve_feeds(const Call<ListFeeds>& call) {
  const auto& node = call.node();
  const auto& wanted = call.request;
  const auto host = wanted.host ? wanted.host->host() : "";
  const bool has_one_home =
      wanted.host && std::ranges::count(node.settings().host_groups, host, &HostGroup::suffix) == 0;
  const auto scan = [&](Shard shard, const Disk::Visit& visit, std::string_view after) {
    if (has_one_home && shard != shard_of(host))
      return scan_moved_feeds(node.store, shard, host, visit, after);
    node.store.scan(key_of(shard, Table::feed), visit, after);
  };
  return list_rows(call, scan, [&](auto name, auto value) -> std::optional<view::Feed> {
    const auto feed = decode<FeedRecord>(value);
    if (wanted.status && feed.status != wanted.status) return std::nullopt;
    const auto url = url_of(name);
    if (wanted.host) {
      // A feed that is gone is fetched from nowhere, and is listed by its name.
      const auto from = feed.next_poll_at ? url_of(fetch_url_of(feed, url)).host() : url.host();
      if (from != host && host_of(node.settings(), from) != host) return std::nullopt;
    }
    return describe_feed(node, url, feed);
  });
}

std::vector<std::string> known_ids_of(const Store& store, const Url& url) {
  // A GUID or a link may hold the feed's key.
  if (is_private_name(url)) return {};
  std::vector<std::string> ids;
  const auto shard = home_of(url);
  store.scan(key_of(shard, Table::entry, joined(url.text(), "")),
             [&](std::string_view key, auto /*row*/) {
               auto entry = entry_rows::read(store.disk(), shard, name_in(key)).value_or(Entry{});
               if (auto& id = entry.id.empty() ? entry.url : entry.id; !id.empty())
                 ids.push_back(std::move(id));
               return true;
             });
  return ids.empty() ? load_seen(store, url).known_ids : ids;
}

Task<ReplyTo<ExportFeeds>> route_export(const Call<ExportFeeds>& call) {
  return page_through(call, all_shards());
}

ReplyTo<ExportFeeds> serve_export(const Call<ExportFeeds>& call) {
  return list_table(
      call, Table::feed, [&](auto name, auto value) -> std::optional<view::ExportedFeed> {
        const auto feed = describe_feed(call.node(), url_of(name), decode<FeedRecord>(value));
        if (!is_subscribed(call.node().store, feed.url)) return std::nullopt;
        return view::ExportedFeed{
            feed.url,
            feed.title,
            feed.site_url,
            feed.min_interval,
            feed.max_interval,
            feed.priority,
            feed.etag,
            feed.last_modified,
            feed.next_poll_at,
            known_ids_of(call.node().store, feed.url),
            load_seen(call.node().store, feed.url).known_until,
            load_subscription(call.node().store, feed.url).value_or(Subscription{}).fetch_url};
      });
}

}  // namespace

CommandHandlers list_commands() {
  return {handler<ListFeeds>(route_feeds, serve_feeds),
          handler<ExportFeeds>(route_export, serve_export)};
}

}  // namespace serene
