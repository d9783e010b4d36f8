#include <fmt/format.h>

#include <algorithm>

#include "actors/control/routing.hpp"
#include "actors/feed/schedule.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/feed/subscriptions.hpp"
#include "actors/host/host_name.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr std::size_t largest_import = 10'000;

Json feed_json(const Context& node, const Url& url, const FeedRecord& feed) {
  const auto search =
      node.store.read<IconSearch>(shard_of(url.host()), Table::icon_search, url.text());
  const auto interval = normal_interval(feed, node.settings.fetch);
  const auto& error = feed.last_error;
  return {
      {"url", url.text()},
      {"fetch_url", fetch_url_of(feed, url)},
      {"title", or_null(feed.title)},
      {"site_url", or_null(feed.site_url)},
      {"icon_url", or_null(search && search->searched_at ? search->icon_url : feed.declared_icon)},
      {"status", name_of(feed.status)},
      {"node", node.self.name},
      {"etag", or_null(feed.validators.etag)},
      {"last_modified", or_null(feed.validators.last_modified)},
      {"failures", feed.failures},
      {"last_poll_at", feed.recent.empty() ? Json{} : or_null(feed.recent.back().at)},
      {"next_poll_at", or_null(feed.next_poll_at)},
      {"next_poll_reason", explain_next_poll(feed, node.settings.fetch)},
      {"last_error",
       error ? Json{{"code", name_of(error->code)}, {"message", error->message}} : Json{}},
      {"interval_seconds", interval / 1s}};
}

FeedRecord subscribed_feed(const Call& call) {
  auto feed = load_feed(call.node().store, call.url());
  if (!feed) throw Failure{not_subscribed(call.url()).value()};
  return std::move(*feed);
}

void show_feed(const Call& call, Nothing /*done*/) {
  call.answer(feed_json(call.node(), call.url(), subscribed_feed(call)));
}

void show_refreshed(const Call& call, Nothing /*done*/) {
  const auto feed = subscribed_feed(call);
  Reply reply{.rows = {dump(feed_json(call.node(), call.url(), feed))}};
  if (feed.status == FeedStatus::backoff && feed.next_poll_at > call.self.now()) {
    reply.warnings.emplace_back("the feed is in backoff, which a refresh does not shorten");
  }
  call.respond(std::move(reply));
}

void serve_feed(const Call& call) {
  const auto feed = subscribed_feed(call);
  auto json = feed_json(call.node(), call.url(), feed);
  const auto job = job_for(feed, call.url());
  json["host"] = host_of(call.node().settings, job ? job->host : call.url().host());
  auto& polls = json["recent_polls"] = Json::array();
  for (const auto& [at, status, error, entries, unknown] : feed.recent) {
    const auto* const success = entries > 0 ? "changed" : "unchanged";
    polls.push_back({{"at", to_rfc3339(at)},
                     {"status", status == 0 ? Json{} : Json(status)},
                     {"outcome", error ? name_of(*error) : success},
                     {"entries", entries}});
  }
  const auto blocked_reason = call.node().blocked_reason();
  json["waiting_for"] = blocked_reason ? Json(*blocked_reason) : Json{};
  call.answer(json);
}

// A feed whose time has passed waits for its host, which may be on another node.
void route_feed(const Call& call) {
  require_owners(call, {shard_of(call.url().host())}, [](const Call& asked, const Gathered& feed) {
    auto json = Json::parse(feed.parts.front().rows.front());
    auto about_host = asked;
    about_host.command = {"host", {{"host", json["host"]}}};
    ask_owners(about_host, {shard_of(json["host"].get<std::string>())},
               [asked, json](const Call&, const Gathered& hosts) mutable {
                 const auto host =
                     hosts.parts.empty() ? Json{} : Json::parse(hosts.parts.front().rows.front());
                 const auto& next = json["next_poll_at"];
                 const bool due = next.is_string() && next <= Json(to_rfc3339(asked.self.now()));
                 auto& waiting_for = json["waiting_for"];
                 if (host.is_null()) {
                   waiting_for = "the node that owns its host, which is out of reach";
                 } else if (host["paused_until"].is_string()) {
                   waiting_for = fmt::format("its host, which is paused: {}",
                                             host["pause_reason"].get<std::string>());
                 } else if (due && waiting_for.is_null()) {
                   waiting_for = fmt::format("its turn at its host: {} queued, {} s apart",
                                             dump(host["queued"]), dump(host["spacing"]));
                 }
                 asked.answer(json);
               });
  });
}

void route_feeds(const Call& call) {
  const auto& settings = call.node().settings;
  const auto status = call.command.argument("status");
  using enum FeedStatus;
  if (!status.empty() && std::ranges::none_of(std::array{active, backoff, disallowed, gone},
                                              [&](auto each) { return name_of(each) == status; })) {
    throw Failure{
        ErrorCode::usage,
        fmt::format("the status {} is not active, backoff, disallowed or gone", in_quotes(status))};
  }
  const auto owner = call.command.argument("node");
  if (!owner.empty()) node_named(settings, owner);
  const auto host = call.command.argument("host").empty() ? "" : call.host();
  const bool in_one_shard =
      !host.empty() && std::ranges::count(settings.host_groups, host, &HostGroup::suffix) == 0;
  auto shards = in_one_shard ? std::vector{shard_of(host)} : all_shards();
  std::erase_if(shards, [&](Shard shard) {
    return !owner.empty() && call.node().ownership.owner(shard) != owner;
  });
  page_through(call, std::move(shards));
}

void serve_feeds(const Call& call) {
  const auto status = call.command.argument("status");
  const auto host = call.command.argument("host").empty() ? "" : call.host();
  list_table(call, Table::feed, [&](auto name, auto value) -> std::optional<Json> {
    const auto feed = decode<FeedRecord>(value);
    if (!status.empty() && name_of(feed.status) != status) return std::nullopt;
    const auto url = url_of(name);
    if (!host.empty() && url.host() != host && host_of(call.node().settings, url.host()) != host) {
      return std::nullopt;
    }
    return feed_json(call.node(), url, feed);
  });
}

void route_import(const Call& call) {
  if (call.command.items.size() > largest_import) {
    throw Failure{ErrorCode::too_large,
                  fmt::format("import at most {} URLs at a time", largest_import)};
  }
  std::set<Shard> shards;
  for (const auto& item : call.command.items)
    shards.insert(shard_of(value_or_throw(Url::from_pasted(item)).host()));
  require_owners(
      call, {shards.begin(), shards.end()}, [](const Call& asked, const Gathered& gathered) {
        std::size_t added = 0;
        for (const auto& part : gathered.parts)
          added += Json::parse(part.rows.front())["added"].get<std::size_t>();
        asked.answer({{"added", added}, {"already", asked.command.items.size() - added}});
      });
}

void serve_import(const Call& call) {
  std::set<std::string> distinct;
  std::vector<Url> fresh;
  for (const auto& item : call.command.items) {
    auto url = value_or_throw(Url::from_pasted(item));
    if (std::ranges::count(call.shards, shard_of(url.host())) > 0 &&
        distinct.insert(url.text()).second && !load_feed(call.node().store, url)) {
      fresh.push_back(std::move(url));
    }
  }
  subscriptions::Entries entries;
  for (const auto& url : fresh)
    subscriptions::append(entries, subscriptions::subscribe(call.node(), url, {}));
  subscriptions::write(call.self, entries, call.then<Nothing>([fresh](const Call& asked, Nothing) {
    // All are due already. Distinct times keep the file's order within a host.
    auto due = asked.self.now() - Duration{fresh.size()};
    std::size_t added = 0;
    for (const auto& url : fresh) {
      added += value_or_throw(add_feed(asked.node().store, url, {}, due += 1ms)) ? 1 : 0;
    }
    asked.answer({{"added", added}});
  }));
}

void serve_entries(const Call& call) {
  subscribed_feed(call);
  const auto after = from_cursor(call.command.argument("after"));
  const auto skip = after.empty() ? 0 : decode<std::size_t>(after);
  Reply page;
  for (const auto& entry : listed_entries(call.node().store, call.url(), skip, call.limit())) {
    page.rows.push_back(dump(to_json(entry)));
  }
  if (page.rows.size() == call.limit()) page.cursor = to_cursor(encode(skip + page.rows.size()));
  call.respond(std::move(page));
}

void show_preview(const Call& call, const Previewed& preview) {
  auto entries = Json::array();
  for (const auto& entry : preview.entries) entries.push_back(to_json(entry));
  call.answer({{"from_store", preview.from_store}, {"entries", std::move(entries)}});
}

// Asks the feed's actor, and shows its answer.
template <Message T>
auto through_feed_actor(std::function<void(const Call&, typename T::Answer)> show) {
  return
      [show = std::move(show)](const Call& call) { call.self.ask(T{call.url()}, call.then(show)); };
}

}  // namespace

CommandHandlers feed_commands() {
  return {
      {"subscribe", to_url_owner, through_feed_actor<Subscribe>(show_feed)},
      {"unsubscribe", to_url_owner, through_feed_actor<Unsubscribe>([](const Call& call, Nothing) {
         call.answer({{"url", call.url().text()}, {"unsubscribed", true}});
       })},
      {"refresh", to_url_owner, through_feed_actor<Refresh>(show_refreshed)},
      {"preview", to_url_owner, through_feed_actor<Preview>(show_preview)},
      {"import", route_import, serve_import},
      {"entries", to_url_owner, serve_entries},
      {"feed", route_feed, serve_feed},
      {"feeds", route_feeds, serve_feeds},
  };
}

}  // namespace serene
