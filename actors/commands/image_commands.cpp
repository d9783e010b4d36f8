#include "actors/commands/routing.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/images/icon_rules.hpp"
#include "actors/images/image_lookups.hpp"
#include "messages/commands/images.hpp"

namespace serene {
namespace {

// The second step of `icon`, at the node that owns the icon's URL.
struct ReadIcon {
  static constexpr std::string_view command = "read icon";
  using Row = IconWithBytes;
  view::Icon icon;  // all that the feed's shard knows
  SERENE_FIELDS(icon)
};

view::Page describe_page(const Url& url, const PageRecord& page) {
  using enum PageStatus;
  const bool has_next = page.status == retrying || page.status == resting || page.status == gone;
  return {url,
          page.status,
          page.image_url,
          page.attempts,
          has_next ? std::optional{page.next_attempt_at} : std::nullopt,
          page.parser_failure};
}

// A page has no record until it is first tried, and its image lookups may be in any shard.
Task<ReplyTo<ExplainPage>> route_page(const Call<ExplainPage>& call) {
  const auto gathered = co_await ask_owners(call, call.request, all_shards(), Unserved::skip);
  Reply<view::Page> reply{.warnings = warnings_about(call.node(), gathered.missing)};
  for (const auto& part : gathered.parts) {
    const bool tried = !part.rows.empty() && part.rows.front().status != PageStatus::pending;
    if (tried || reply.rows.empty()) reply.rows = part.rows;
  }
  if (!reply.rows.empty()) co_return reply;
  if (!reply.warnings.empty()) throw Failure{ErrorCode::unavailable, reply.warnings.front()};
  throw Failure{ErrorCode::not_found, "no entry has asked for " + call.request.url.text() +
                                          "; give the link of an entry that came without an image"};
}

ReplyTo<ExplainPage> serve_page(const Call<ExplainPage>& call) {
  const auto& url = call.request.url;
  const auto& store = call.node().store;
  if (std::ranges::count(call.shards, home_of(url)) > 0) {
    const auto page = store.read<PageRecord>(home_of(url), Table::page, url.text());
    if (page && call.self.now() < page->expires_at)
      return call.reply_with(describe_page(url, *page));
  }
  const auto awaits_it = [&](Shard shard) { return has_image_lookup(store, shard, url.text()); };
  if (std::ranges::none_of(call.shards, awaits_it)) return {};
  return call.reply_with(describe_page(url, {}));
}

// The feed's shard knows which icon is its own, and that icon's shard has the bytes.
Task<EncodedReply> route_icon(const Call<GetIcon>& call) {
  const auto found =
      co_await ask_owners(call, call.request, {home_of(call.request.url)}, Unserved::wait);
  const auto& icon = found.row().icon;
  co_return co_await pass_to_owner(call, command_of(ReadIcon{icon}), home_of(icon.icon_url));
}

ReplyTo<GetIcon> serve_icon(const Call<GetIcon>& call) {
  const auto& url = call.request.url;
  const auto& store = call.node().store;
  const auto feed = load_feed(store, url);
  if (!feed) throw Failure{not_subscribed(url).value()};
  const auto search = store.read<IconSearch>(home_of(url), Table::icon_search, url.text());
  if (!search || search->icon_url.empty()) {
    throw Failure{
        ErrorCode::not_found,
        search && search->searched_at
            ? "no icon was found for " + url.text()
            : "the icon of " + url.text() + " is not known yet; ask again after its first poll"};
  }
  const auto icon_url = url_of(search->icon_url);
  const bool declared = Url::parse(feed->declared_icon) == icon_url;
  return call.reply_with(
      {{url, icon_url, declared ? view::IconSource::feed : view::IconSource::site}});
}

ReplyTo<ReadIcon> serve_read_icon(const Call<ReadIcon>& call) {
  auto icon = call.request.icon;
  const auto url = icon.icon_url;
  icon.icon_url = url_of(shown_icon_url(icon.feed_url, url.text()));
  auto stored = call.node().store.read<IconRecord>(home_of(url), Table::icon, url.text());
  if (!stored || stored->bytes.empty()) {
    throw Failure{ErrorCode::not_found, icon.icon_url.text() + " is no longer stored"};
  }
  icon.media_type = stored->media_type;
  icon.size = stored->bytes.size();
  icon.checked_at = stored->checked_at;
  return call.reply_with({icon, std::move(stored->bytes)});
}

}  // namespace

CommandHandlers image_commands() {
  return {
      handler<ExplainPage>(route_page, serve_page),
      handler<GetIcon>(route_icon, serve_icon),
      handler<ReadIcon>(nullptr, serve_read_icon),
  };
}

}  // namespace serene
