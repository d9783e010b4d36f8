#include <set>

#include "actors/control/host_load.hpp"
#include "actors/control/paging.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/pacer.hpp"
#include "actors/robots/robots_record.hpp"
#include "messages/commands/hosts.hpp"

namespace serene {
namespace {

template <class C>
std::string host_named(const Call<C>& call) {
  return host_of(call.node().settings, call.request.host.host());
}

template <class C>
void to_host_owner(const Call<C>& call) {
  pass_to_owner(call, command_of(call.request), shard_of(host_named(call)));
}

HostRecord load_host(const Context& node, const std::string& host) {
  return node.store.read<HostRecord>(shard_of(host), Table::host, host).value_or(HostRecord{});
}

view::Host describe_host(const Context& node, const std::string& host, const HostRecord& record,
                         const HostLoads& loads) {
  const Pacer pacer{record, gap_of(node.settings, host), {}};
  const auto load = loads.contains(host) ? loads.at(host) : HostLoad{};
  view::Host shown{.host = host,
                   .node = node.self.name,
                   .spacing = pacer.spacing(Purpose::poll),
                   .queued = load.queued,
                   .in_flight = load.in_flight,
                   .requests = record.requests};
  if (!record.delays.empty()) shown.crawl_delay = pacer.crawl_delay();
  const auto by_operator =
      node.store.read<Time>(shard_of(host), Table::pause, host).value_or(Time{});
  if (const auto until = std::max(by_operator, record.paused_until); until > node.now()) {
    shown.paused_until = until;
    shown.pause_reason = by_operator > node.now() ? "an operator paused it" : record.pause_reason;
  }
  return shown;
}

std::vector<view::Robots> describe_robots(const Context& node, const std::string& host,
                                          const HostRecord& record) {
  std::set<std::string> origins;
  for (const auto& request : record.recent) origins.insert(url_of(request.url).origin());
  for (const auto& known : record.delays) origins.insert(known.origin);
  std::vector<view::Robots> list;
  for (const auto& origin : origins) {
    const auto robots = node.store.read<RobotsRecord>(shard_of(host), Table::robots, origin);
    if (!robots || robots->fetched_at == Time{}) continue;
    list.push_back({.origin = origin,
                    .status = unless_zero(robots->status),
                    .fetched_at = robots->fetched_at,
                    .expires_at = robots->fresh_until,
                    .group = robots->rules.own_group ? node.settings.bot.name : "*",
                    .rules = robots->suspended ? 0 : robots->rules.rules.size(),
                    .crawl_delay = robots->rules.crawl_delay});
  }
  return list;
}

// A group's feeds lie in the shards of their own names, so they are not counted here.
std::optional<std::size_t> count_feeds(const Context& node, const std::string& host) {
  if (std::ranges::count(node.settings.host_groups, host, &HostGroup::suffix) > 0) return {};
  std::size_t feeds = 0;
  node.store.scan(host_queue_of({shard_of(host), JobKind::poll, host}),
                  [&](auto, auto) { return ++feeds > 0; });
  return feeds;
}

void serve_host(const Call<ExplainHost>& call) {
  with_host_loads(call, [](const auto& asked, const HostLoads& loads) {
    const auto& node = asked.node();
    const auto host = host_named(asked);
    const auto record = load_host(node, host);
    view::ExplainedHost explained{{describe_host(node, host, record, loads)},
                                  count_feeds(node, host),
                                  describe_robots(node, host, record)};
    for (const auto& note : record.recent) {
      explained.recent.push_back({note.at, std::string{name_of(note.purpose, note.for_robots)},
                                  note.url, unless_zero(note.status), note.error});
    }
    asked.answer(std::move(explained));
  });
}

void route_hosts(const Call<ListHosts>& call) {
  page_through(call, all_shards());
}

void serve_hosts(const Call<ListHosts>& call) {
  with_host_loads(call, [](const auto& asked, const HostLoads& loads) {
    list_table(asked, Table::host, [&](std::string_view name, std::string_view value) {
      return std::optional{
          describe_host(asked.node(), std::string{name}, decode<HostRecord>(value), loads)};
    });
  });
}

template <class C>
void show_host(const Call<C>& call, std::size_t /*feeds_changed*/) {
  with_host_loads(call, [](const auto& asked, const HostLoads& loads) {
    const auto host = host_named(asked);
    asked.answer(describe_host(asked.node(), host, load_host(asked.node(), host), loads));
  });
}

// Without a time it lifts the pause.
template <class C>
void set_pause(const Call<C>& call, std::optional<Time> until) {
  const auto host = host_named(call);
  call.self.ask(ChangeSubscriptions{shard_of(host), {.pauses = {{host, until}}}},
                call.template then<std::size_t>(show_host<C>));
}

void serve_pause(const Call<PauseHost>& call) {
  const auto& duration = call.request.duration;
  set_pause(call, duration ? call.self.now() + *duration : end_of_time);
}

void serve_resume(const Call<ResumeHost>& call) {
  set_pause(call, std::nullopt);
}

}  // namespace

CommandHandlers host_commands() {
  return {
      handler<ExplainHost>(to_host_owner, serve_host),
      handler<ListHosts>(route_hosts, serve_hosts),
      handler<PauseHost>(to_host_owner, serve_pause),
      handler<ResumeHost>(to_host_owner, serve_resume),
  };
}

}  // namespace serene
