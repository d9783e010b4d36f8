#include <fmt/core.h>

#include "actors/commands/routing.hpp"
#include "actors/commands/shown_feed.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "formats/text/scan.hpp"
#include "messages/commands/feeds.hpp"
#include "messages/commands/hosts.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

Task<ReplyTo<RefreshFeed>> serve_refresh(const Call<RefreshFeed>& call) {
  const auto& url = call.request.url;
  co_await call.ask(Refresh{url, call.request.coalesced});
  const auto feed = subscribed_feed(call.node(), url);
  Reply<view::Feed> reply{{describe_feed(call.node(), url, feed)}};
  if (feed.status == FeedStatus::backoff && feed.next_poll_at > call.self.now()) {
    reply.warnings.emplace_back("the feed is in backoff, which a refresh does not shorten");
  }
  co_return reply;
}

Task<ReplyTo<PreviewFeed>> serve_preview(const Call<PreviewFeed>& call) {
  if (is_private_name(call.request.url))
    throw Failure{ErrorCode::usage, "a private feed has no preview; read it with `entries`"};
  auto preview = co_await call.ask(Preview{call.request.url});
  const auto& feed = preview.heading;
  auto reply = call.reply_with({preview.from_store,
                                std::move(preview.entries),
                                feed.title,
                                feed.site_url,
                                feed.icon_url,
                                {feed.details}});
  if (preview.cut_short)
    reply.warnings.emplace_back("the feed is large, so only its first entries are shown");
  co_return reply;
}

ReplyTo<ExplainFeed> serve_feed(const Call<ExplainFeed>& call) {
  const auto& node = call.node();
  const auto& url = call.request.url;
  const auto feed = subscribed_feed(node, url);
  const auto job = job_for(feed, url);
  view::ExplainedFeed explained{.feed = {describe_feed(node, url, feed)},
                                .host = host_of(node.settings(), job ? job->host : url.host())};
  explained.feed.waiting_for = node.blocked_reason().value_or("");
  for (const auto& poll : feed.recent) {
    const auto* const success = poll.entries > 0 ? "changed" : "unchanged";
    explained.recent_polls.push_back({poll.at, unless_zero(poll.status),
                                      std::string{poll.error ? name_of(*poll.error) : success},
                                      poll.entries});
  }
  return call.reply_with(std::move(explained));
}

std::string wait_at_host(const view::ExplainedFeed& explained, const view::ExplainedHost& at,
                         Time now) {
  const auto& host = at.host;
  if (host.paused_until) return "its host, which is paused: " + host.pause_reason;
  const bool due = explained.feed.next_poll_at.value_or(end_of_time) <= now;
  if (!due || !explained.feed.waiting_for.empty()) return explained.feed.waiting_for;
  if (!at.waiting_for.empty()) return at.waiting_for;
  return fmt::format("its turn at its host: {} queued, {} s apart", host.queued,
                     std::chrono::duration<double>{host.spacing}.count());
}

struct FindNearMatches {
  static constexpr std::string_view command = "find near matches";
  using Row = std::string;
  Url url;
  SERENE_FIELDS(url)
};

// Without its scheme, a "www." and a last slash.
std::string_view gist_of(std::string_view url) {
  take_through(url, "://");
  take(url, "www.");
  return url.substr(0, url.find_last_not_of('/') + 1);
}

// A host's queue has the feeds that have moved there too, whatever their shard. One that is only
// redirected so far has claimed the address.
ReplyTo<FindNearMatches> serve_near_matches(const Call<FindNearMatches>& call) {
  constexpr std::size_t most_feeds_read = 20'000;
  const auto& store = call.node().store;
  const auto wanted = gist_of(call.request.url.text());
  std::string_view bare = call.request.url.host();
  take(bare, "www.");
  const std::string host{bare};
  Reply<std::string> near;
  std::size_t read = 0;
  const auto consider = [&](std::string_view key, std::string_view /*demand*/) {
    const auto url = url_of(job_in(key).subject);
    const auto feed = load_feed(store, url);
    if (gist_of(url.text()) == wanted ||
        (feed && (gist_of(feed->moved_to) == wanted || gist_of(feed->leads_to) == wanted)))
      near.rows.push_back(url.text());
    return ++read < most_feeds_read;
  };
  for (const Shard shard : call.shards) {
    for (const auto& name : {host, "www." + host})
      store.scan(host_queue_of({shard, JobKind::poll, name}), consider);
  }
  const auto& url = call.request.url;
  if (std::ranges::find(call.shards, home_of(url)) == call.shards.end()) return near;
  const auto claim = store.read<AddressClaim>(home_of(url), Table::address, url.text());
  if (claim && std::ranges::find(near.rows, claim->feed_url) == near.rows.end())
    near.rows.push_back(claim->feed_url);
  return near;
}

// A feed whose time has passed waits for its host, which may be on another node.
Task<ReplyTo<ExplainFeed>> route_feed(const Call<ExplainFeed>& call) {
  const auto& url = call.request.url;
  auto found = co_await result_of(ask_owners(call, call.request, {home_of(url)}, Unserved::wait));
  if (!found && found.error().code == ErrorCode::not_found) {
    const auto near = co_await ask_owners(call, FindNearMatches{url}, all_shards(), Unserved::skip);
    for (const auto& part : near.parts)
      std::ranges::copy(part.rows, std::back_inserter(found.error().candidates));
  }
  auto feed = value_or_throw(std::move(found)).row();
  const auto hosts = co_await ask_owners(call, ExplainHost{url_of("http://" + feed.host)},
                                         {shard_of(feed.host)}, Unserved::skip);
  feed.feed.waiting_for = hosts.parts.empty() ? "the node that owns its host, which is out of reach"
                                              : wait_at_host(feed, hosts.row(), call.self.now());
  co_return call.reply_with(std::move(feed));
}

ReplyTo<ListEntries> serve_entries(const Call<ListEntries>& call) {
  const auto& url = call.request.url;
  const auto after = from_cursor(call.request.after);
  const auto skip = after.empty() ? 0 : decode<std::size_t>(after);
  auto listed = listed_entries(call.node().store, url, skip, page_size(call.request.limit),
                               page_bytes_of_content);
  // Afterwards, since an unsubscription meanwhile would have cut the list short.
  if (!is_subscribed(call.node().store, url)) throw Failure{not_subscribed(url).value()};
  Reply<Entry> page{std::move(listed.entries)};
  if (listed.has_more) page.cursor = to_cursor(encode(skip + page.rows.size()));
  return page;
}

}  // namespace

CommandHandlers feed_commands() {
  return {

      handler<RefreshFeed>(to_url_owner<RefreshFeed>, serve_refresh),
      handler<PreviewFeed>(to_url_owner<PreviewFeed>, serve_preview),

      handler<ListEntries>(to_url_owner<ListEntries>, serve_entries),
      handler<ExplainFeed>(route_feed, serve_feed),
      handler<FindNearMatches>(nullptr, serve_near_matches),

  };
}

}  // namespace serene
