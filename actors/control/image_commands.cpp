#include <algorithm>

#include "actors/control/routing.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/page/image_lookups.hpp"

namespace serene {
namespace {

constexpr auto page_status_names = std::to_array<std::string_view>(
    {"pending", "found", "none", "disallowed", "retrying", "resting", "gone"});

Json page_json(const Url& url, const PageRecord& page) {
  using enum PageStatus;
  const bool has_next = page.status == retrying || page.status == resting || page.status == gone;
  return {{"url", url.text()},
          {"status", page_status_names.at(static_cast<std::size_t>(page.status))},
          {"image_url", or_null(page.image_url)},
          {"attempts", page.attempts},
          {"next_attempt_at", has_next ? or_null(page.next_attempt_at) : Json{}}};
}

// A page has no record until it is first tried, and its wishes may be in any shard.
void route_page(const Call& call) {
  ask_owners(call, all_shards(), [](const Call& asked, const Gathered& gathered) {
    Reply reply{.warnings = gathered.warnings(asked.node())};
    for (const auto& part : gathered.parts) {
      const bool better =
          !part.rows.empty() && Json::parse(part.rows.front())["status"] != "pending";
      if (better || reply.rows.empty()) reply.rows = part.rows;
    }
    if (!reply.rows.empty()) return asked.respond(std::move(reply));
    if (!reply.warnings.empty()) throw Failure{ErrorCode::unavailable, reply.warnings.front()};
    throw Failure{ErrorCode::not_found, "no entry has asked for " + asked.url().text()};
  });
}

void serve_page(const Call& call) {
  const auto url = call.url();
  const auto& store = call.node().store;
  const auto home = shard_of(url.host());
  if (std::ranges::count(call.shards, home) > 0) {
    const auto page = store.read<PageRecord>(home, Table::page, url.text());
    if (page && call.self.now() < page->expires_at) return call.answer(page_json(url, *page));
  }
  const auto looked_up = [&](Shard shard) { return has_image_lookup(store, shard, url.text()); };
  std::ranges::any_of(call.shards, looked_up) ? call.answer(page_json(url, {}))
                                              : call.respond(Reply{});
}

// The feed's shard knows which icon is its own, and that icon's shard has the bytes.
void route_icon(const Call& call) {
  require_owners(call, {shard_of(call.url().host())}, [](const Call& asked, const Gathered& found) {
    auto for_bytes = asked;
    for_bytes.command.name = "icon bytes";
    for_bytes.command.items = found.parts.front().rows;
    to_owner(for_bytes,
             home_of(url_of(
                 Json::parse(for_bytes.command.items.front())["icon_url"].get<std::string>())));
  });
}

void serve_icon(const Call& call) {
  const auto url = call.url();
  const auto& store = call.node().store;
  const auto feed = load_feed(store, url);
  if (!feed) return call.respond(not_subscribed(url));
  const auto search = store.read<IconSearch>(shard_of(url.host()), Table::icon_search, url.text());
  if (!search || search->icon_url.empty()) {
    throw Failure{ErrorCode::not_found, search && search->searched_at
                                            ? "no icon was found for " + url.text()
                                            : "the icon of " + url.text() + " is not known yet"};
  }
  const auto declared = Url::parse(feed->declared_icon);
  call.answer({{"feed_url", url.text()},
               {"icon_url", search->icon_url},
               {"source", declared && declared->text() == search->icon_url ? "feed" : "site"}});
}

void serve_icon_bytes(const Call& call) {
  auto json = Json::parse(call.command.items.at(0));
  const auto url = json["icon_url"].get<std::string>();
  auto icon = call.node().store.read<IconRecord>(home_of(url_of(url)), Table::icon, url);
  if (!icon || icon->bytes.empty())
    throw Failure{ErrorCode::not_found, url + " is no longer stored"};
  json["media_type"] = icon->media_type;
  json["size"] = icon->bytes.size();
  json["checked_at"] = to_rfc3339(icon->checked_at);
  call.respond(Reply{.rows = {dump(json)}, .bytes = std::move(icon->bytes)});
}

}  // namespace

CommandHandlers image_commands() {
  return {{"page", route_page, serve_page},
          {"icon", route_icon, serve_icon},
          {"icon bytes", nullptr, serve_icon_bytes}};
}

}  // namespace serene
