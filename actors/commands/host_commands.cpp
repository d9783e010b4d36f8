#include <fmt/core.h>

#include <set>

#include "actors/commands/host_load.hpp"
#include "actors/commands/paging.hpp"
#include "actors/host/controls.hpp"
#include "actors/host/days.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/pacer.hpp"
#include "actors/robots/robots_record.hpp"
#include "messages/commands/hosts.hpp"

namespace serene {
namespace {

constexpr Duration longest_gap = 1h;

// A node's part of `host`.
struct CountFeeds {
  static constexpr std::string_view command = "count feeds";
  using Row = std::size_t;
  std::string host;
  SERENE_FIELDS(host)
};

template <class C>
std::string host_named(const Call<C>& call) {
  return host_of(call.node().settings(), std::optional<Url>{call.request.host}.value().host());
}

template <class C>
Task<EncodedReply> to_host_owner(const Call<C>& call) {
  return pass_to_owner(call, command_of(call.request), shard_of(host_named(call)));
}

HostRecord load_host(const Context& node, const std::string& host) {
  return node.store.read<HostRecord>(shard_of(host), Table::host, host).value_or(HostRecord{});
}

// The scheduler's report is cut short in a large backlog, so a shown host's own are counted.
std::size_t due_polls_of(const Context& node, const std::string& host) {
  const auto queue = host_queue_of({shard_of(host), JobKind::poll, host});
  std::size_t due = 0;
  node.store.disk().scan(queue, host_queue_from(queue, node.now() + 1ms), [&](auto, auto) {
    ++due;
    return true;
  });
  return due;
}

view::Host describe_host(const Context& node, const std::string& host, const HostRecord& record,
                         const HostLoads& loads) {
  const auto controls = controls_in_force(node.store, host);
  const Pacer pacer{record, gap_for(controls, node.settings(), host), {}};
  const auto load = loads.contains(host) ? loads.at(host) : HostLoad{};
  view::Host shown{
      .host = host,
      .node = node.self.name,
      .spacing = pacer.spacing(Purpose::poll),
      .queued = std::max(load.queued + load.in_flight, due_polls_of(node, host)) - load.in_flight,
      .in_flight = load.in_flight,
      .requests = record.requests,
      .gap = controls.gap};
  if (!record.delays.empty()) shown.crawl_delay = pacer.crawl_delay();
  const auto by_operator = controls.paused_until;
  if (const auto until = std::max(by_operator, record.paused_until); until > node.now()) {
    shown.paused_until = until;
    shown.pause_reason = reason_for_pause(node.store, host, record, node.now());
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
                    .group = robots->rules.own_group ? node.settings().bot.name : "*",
                    .rules = robots->suspended ? 0 : robots->rules.rules.size(),
                    .crawl_delay = robots->rules.crawl_delay});
  }
  return list;
}

// A page or an icon in a note from before `concealing_since` may be a private feed's.
std::string shown_url_of(const RequestNote& note, const HostRecord& record) {
  if (note.for_robots || (record.concealing_since != Time{} && note.at >= record.concealing_since))
    return note.url;
  const auto resource = is_known(note.purpose) ? policy_of(note.purpose).resource : Resource::page;
  return resource == Resource::page || resource == Resource::icon ? url_of(note.url).origin() + "/"
                                                                  : note.url;
}

// Whose polls start at a host. They lie in other shards too if they have moved, or are in a group.
ReplyTo<CountFeeds> serve_count(const Call<CountFeeds>& call) {
  const auto& node = call.node();
  const auto& host = call.request.host;
  const bool is_group =
      std::ranges::count(node.settings().host_groups, host, &HostGroup::suffix) > 0;
  std::size_t feeds = 0;
  for (const Shard shard : call.shards) {
    const auto queues = is_group ? host_queues_of(shard, JobKind::poll)
                                 : host_queue_of({shard, JobKind::poll, host});
    node.store.scan(queues, [&](std::string_view key, auto /*demand*/) {
      feeds += !is_group || host_of(node.settings(), job_in(key).host) == host ? 1 : 0;
      return true;
    });
  }
  return call.reply_with(feeds);
}

struct FeedCount {
  std::size_t feeds = 0;
  std::vector<Shard> missing;
};

Task<FeedCount> count_feeds(const BasicCall& call, std::string host) {
  auto counted =
      co_await ask_owners(call, CountFeeds{std::move(host)}, all_shards(), Unserved::skip);
  FeedCount count{.missing = std::move(counted.missing)};
  for (const auto& part : counted.parts) count.feeds += part.rows.at(0);
  co_return count;
}

Task<ReplyTo<ExplainHost>> route_host(const Call<ExplainHost>& call) {
  auto explained =
      (co_await ask_owners(call, call.request, {shard_of(host_named(call))}, Unserved::wait)).row();
  const auto counted = co_await count_feeds(call, explained.host.host);
  const auto feeds = counted.feeds;
  if (counted.missing.empty()) explained.feeds = feeds;
  explained.round_seconds = explained.host.spacing * static_cast<Duration::rep>(feeds);
  co_return {{explained}, warnings_about(call.node(), counted.missing)};
}

Task<ReplyTo<ExplainHost>> serve_host(const Call<ExplainHost>& call) {
  const auto loads = co_await ask_host_loads(call);
  const auto& node = call.node();
  const auto host = host_named(call);
  const auto record = load_host(node, host);
  const Pacer pacer{record, gap_for(load_controls(node.store, host), node.settings(), host), {}};
  view::ExplainedHost explained{.host = {describe_host(node, host, record, loads)},
                                .robots = describe_robots(node, host, record),
                                .address = record.address};
  if (pacer.slowed_until() > node.now()) explained.slowed_until = pacer.slowed_until();
  explained.waiting_for = co_await call.ask(ExplainServer{record.address, host});
  if (record.limit_resets_at > node.now()) {
    explained.waiting_for =
        "its rate limit, which it says is used up until " + to_rfc3339(record.limit_resets_at);
  }
  for (const auto& note : record.recent) {
    explained.recent.push_back({note.at, std::string{name_of(note.purpose, note.for_robots)},
                                shown_url_of(note, record), unless_zero(note.status), note.error});
  }
  for (const auto& count : days_of(node.store, host, record, node.now())) {
    explained.days.push_back({to_rfc3339(count.day).substr(0, 10),
                              std::string{name_of(count.purpose, count.for_robots)},
                              unless_zero(count.status), count.requests, count.bytes});
  }
  co_return call.reply_with(std::move(explained));
}

Task<ReplyTo<ListHosts>> route_hosts(const Call<ListHosts>& call) {
  return page_through(call, all_shards());
}

Task<ReplyTo<ListHosts>> serve_hosts(const Call<ListHosts>& call) {
  const auto loads = co_await ask_host_loads(call);
  co_return list_table(call, Table::host, [&](std::string_view name, std::string_view value) {
    return std::optional{
        describe_host(call.node(), std::string{name}, decode<HostRecord>(value), loads)};
  });
}

Task<Reply<view::Host>> edit_and_show(const BasicCall& call, HostEdit edit) {
  const auto& host = edit.host;
  co_await call.ask(ChangeSubscriptions{shard_of(host), {.hosts = {edit}}});
  const auto loads = co_await ask_host_loads(call);
  co_return {{describe_host(call.node(), host, load_host(call.node(), host), loads)}};
}

// The owners' part of `pause --all` and `resume --all`.
struct PauseShards {
  static constexpr std::string_view command = "pause shards";
  using Row = Nothing;
  Time until;
  SERENE_FIELDS(until)
};

Task<ReplyTo<PauseShards>> serve_pause_shards(const Call<PauseShards>& call) {
  std::vector<Task<ChangeSubscriptions::Answer>> changes;
  changes.reserve(call.shards.size());
  for (const Shard shard : call.shards) {
    const HostEdit edit{all_hosts_of(shard), call.request.until};
    changes.push_back(call.ask(ChangeSubscriptions{shard, {.hosts = {edit}}}));
  }
  co_await when_all(std::move(changes));
  co_return {};
}

Task<Reply<view::Host>> pause_all(const BasicCall& call, Time until) {
  const auto done =
      co_await result_of(ask_owners(call, PauseShards{until}, all_shards(), Unserved::wait));
  if (!done) {
    throw Failure{done.error().code,
                  done.error().message + "; it may hold for some hosts only, so give it again"};
  }
  view::Host shown{.host = std::string{every_host}, .node = call.node().self.name};
  if (until != Time{}) {
    shown.paused_until = until;
    shown.pause_reason = "an operator paused every host";
  }
  co_return {{shown}};
}

void require_host_or_all(const auto& request) {
  if (request.host.has_value() == request.all)
    throw Failure{ErrorCode::usage, "name either one host or --all"};
}

Time end_of_pause(const Call<PauseHost>& call) {
  return call.request.duration ? call.self.now() + *call.request.duration : end_of_time;
}

Task<ReplyTo<PauseHost>> route_pause(const Call<PauseHost>& call) {
  require_host_or_all(call.request);
  if (call.request.all) co_return co_await pause_all(call, end_of_pause(call));
  auto reply = decode<ReplyTo<PauseHost>>(co_await to_host_owner(call));
  const auto& shown = reply.rows.at(0);
  if (shown.requests > 0) co_return reply;
  if (const auto count = co_await count_feeds(call, shown.host);
      count.feeds == 0 && count.missing.empty()) {
    reply.warnings.push_back("no feed is polled at " + shown.host +
                             ", and no request has gone there; check the name with `hosts`");
  }
  co_return reply;
}

Task<ReplyTo<PauseHost>> serve_pause(const Call<PauseHost>& call) {
  const auto until = end_of_pause(call);
  auto reply = co_await edit_and_show(call, {host_named(call), until});
  if (const auto& shown = reply.rows.front(); shown.paused_until > until) {
    reply.warnings.push_back(
        fmt::format("this pause ends at {}, but the host stays paused because {}",
                    to_rfc3339(until), shown.pause_reason));
  }
  co_return reply;
}

Task<EncodedReply> route_resume(const Call<ResumeHost>& call) {
  require_host_or_all(call.request);
  if (call.request.all) co_return encode(co_await pause_all(call, Time{}));
  co_return co_await to_host_owner(call);
}

Task<ReplyTo<ResumeHost>> serve_resume(const Call<ResumeHost>& call) {
  auto reply = co_await edit_and_show(call, {host_named(call), Time{}});
  if (const auto& shown = reply.rows.front(); shown.paused_until) {
    reply.warnings.push_back(
        "resume ends only an operator's pause of this host, and it stays paused because " +
        shown.pause_reason);
  }
  co_return reply;
}

Task<ReplyTo<PaceHost>> serve_pace(const Call<PaceHost>& call) {
  if (call.request.gap > longest_gap) {
    throw Failure{ErrorCode::usage, "a gap is at most " + describe(longest_gap) +
                                        "; to stop all requests, use pause"};
  }
  return edit_and_show(call, {host_named(call), {}, std::make_optional(call.request.gap)});
}

}  // namespace

CommandHandlers host_commands() {
  return {
      handler<ExplainHost>(route_host, serve_host),
      handler<CountFeeds>(nullptr, serve_count),
      handler<ListHosts>(route_hosts, serve_hosts),
      handler<PauseHost>(route_pause, serve_pause),
      handler<PauseShards>(nullptr, serve_pause_shards),
      handler<ResumeHost>(route_resume, serve_resume),
      handler<PaceHost>(to_host_owner<PaceHost>, serve_pace),
  };
}

}  // namespace serene
