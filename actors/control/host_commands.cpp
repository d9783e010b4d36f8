#include <fmt/format.h>

#include <algorithm>

#include "actors/control/host_load.hpp"
#include "actors/control/routing.hpp"
#include "actors/feed/subscriptions.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/pacer.hpp"
#include "actors/robots/robots_record.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

Json in_seconds(Duration duration) {
  if (duration % 1s == 0ms) return duration / 1s;
  return std::chrono::duration<double>{duration}.count();
}

std::string host_named(const Call& call) {
  return host_of(call.node().settings, call.host());
}

void to_host_owner(const Call& call) {
  to_owner(call, shard_of(host_named(call)));
}

HostRecord load_host(const Context& node, const std::string& host) {
  return node.store.read<HostRecord>(shard_of(host), Table::host, host).value_or(HostRecord{});
}

Json host_json(const Context& node, const std::string& host, const HostRecord& record,
               const HostLoads& loads) {
  const Pacer pacer{record, gap_of(node.settings, host), {}};
  const auto stopped_until =
      node.store.read<Time>(shard_of(host), Table::pause, host).value_or(Time{});
  const auto until = std::max(stopped_until, record.paused_until);
  const bool paused = until > node.now();
  const auto load = loads.contains(host) ? loads.at(host) : HostLoad{};
  return {{"host", host},
          {"node", node.self.name},
          {"crawl_delay", record.delays.empty() ? Json{} : in_seconds(pacer.crawl_delay())},
          {"spacing", in_seconds(pacer.spacing(Purpose::poll))},
          {"queued", load.queued},
          {"in_flight", load.in_flight},
          {"requests", record.requests},
          {"paused_until", paused ? or_null(until) : Json{}},
          {"pause_reason", !paused                      ? Json{}
                           : stopped_until > node.now() ? Json("an operator paused it")
                                                        : Json(record.pause_reason)}};
}

Json robots_json(const Context& node, const std::string& host, const HostRecord& record) {
  std::set<std::string> origins;
  for (const auto& request : record.recent) origins.insert(url_of(request.url).origin());
  for (const auto& known : record.delays) origins.insert(known.origin);
  auto list = Json::array();
  for (const auto& origin : origins) {
    const auto robots = node.store.read<RobotsRecord>(shard_of(host), Table::robots, origin);
    if (!robots || robots->fetched_at == Time{}) continue;
    const auto& [own_group, rules, crawl_delay, unknown] = robots->rules;
    list.push_back({{"origin", origin},
                    {"status", robots->status == 0 ? Json{} : Json(robots->status)},
                    {"fetched_at", to_rfc3339(robots->fetched_at)},
                    {"expires_at", to_rfc3339(robots->fresh_until)},
                    {"group", own_group ? node.settings.bot.name : "*"},
                    {"rules", robots->suspended ? 0 : rules.size()},
                    {"crawl_delay", crawl_delay ? in_seconds(*crawl_delay) : Json{}}});
  }
  return list;
}

// A group's feeds lie in the shards of their own names, so they are not counted here.
Json feeds_json(const Context& node, const std::string& host) {
  if (std::ranges::count(node.settings.host_groups, host, &HostGroup::suffix) > 0) return {};
  std::size_t feeds = 0;
  node.store.scan(host_queue_of({shard_of(host), JobKind::poll, host}),
                  [&](auto, auto) { return ++feeds > 0; });
  return feeds;
}

void serve_host(const Call& call) {
  with_host_loads(call, [](const Call& asked, const HostLoads& loads) {
    const auto& node = asked.node();
    const auto host = host_named(asked);
    const auto record = load_host(node, host);
    auto json = host_json(node, host, record, loads);
    json["feeds"] = feeds_json(node, host);
    json["robots"] = robots_json(node, host, record);
    auto& recent = json["recent"] = Json::array();
    for (const auto& [at, purpose, for_robots, url, status, error, unknown] : record.recent) {
      recent.push_back({{"at", to_rfc3339(at)},
                        {"purpose", name_of(purpose, for_robots)},
                        {"url", url},
                        {"status", status == 0 ? Json{} : Json(status)},
                        {"error", error ? Json(name_of(*error)) : Json{}}});
    }
    asked.answer(json);
  });
}

void serve_hosts(const Call& call) {
  with_host_loads(call, [](const Call& asked, const HostLoads& loads) {
    list_table(asked, Table::host, [&](std::string_view name, std::string_view value) {
      return host_json(asked.node(), std::string{name}, decode<HostRecord>(value), loads);
    });
  });
}

void store_pause(Context& node, const std::string& host, std::optional<Time> until) {
  Change change{shard_of(host)};
  until ? change.put(Table::pause, host, *until) : change.erase(Table::pause, host);
  value_or_throw(node.store.write(change));
  if (!until) return;
  // So that `hosts` lists a host that was paused before it was ever asked.
  Change listing{change.shard};
  listing.put(Table::host, host, HostRecord{.expires_at = *until});
  listing.guard = {key_of(change.shard, Table::host, host), std::nullopt};
  value_or_throw(node.store.write(std::move(listing)));
}

void set_pause(const Call& call, std::optional<Time> until) {
  const auto host = host_named(call);
  const auto show = [host](const Call& asked, const HostLoads& loads) {
    asked.answer(host_json(asked.node(), host, load_host(asked.node(), host), loads));
  };
  subscriptions::write(
      call.self, subscriptions::pause(call.node(), host, until),
      call.then<Nothing>([=](const Call& asked, Nothing) {
        store_pause(asked.node(), host, until);
        asked.self.ask(ReviewPause{host}, asked.then<Nothing>([=](const Call& told, Nothing) {
          // A shorter pause also frees what was waiting for the longer one.
          for (const auto& each : told.node().settings.nodes) {
            told.self.ask_node(each.name, HostResumed{host}, 5s, [](const auto&) {});
          }
          with_host_loads(told, show);
        }));
      }));
}

void serve_pause(const Call& call) {
  const auto text = call.command.argument("for");
  if (text.empty()) return set_pause(call, end_of_time);
  const auto duration = parse_duration(text);
  if (!duration || *duration == 0ms) {
    throw Failure{ErrorCode::usage,
                  fmt::format("{} is not a duration such as 90m or 2d", in_quotes(text))};
  }
  set_pause(call, call.self.now() + *duration);
}

}  // namespace

CommandHandlers host_commands() {
  return {{"host", to_host_owner, serve_host},
          {"hosts", [](const Call& call) { page_through(call, all_shards()); }, serve_hosts},
          {"pause", to_host_owner, serve_pause},
          {"resume", to_host_owner, [](const Call& call) { set_pause(call, std::nullopt); }}};
}

}  // namespace serene
