#include "actors/commands/host_load.hpp"
#include "actors/commands/routing.hpp"
#include "actors/host/controls.hpp"
#include "config/config.hpp"
#include "messages/commands/stats.hpp"
#include "storage/event_log.hpp"
#include "util/suggestion.hpp"

namespace serene {
namespace {

constexpr std::size_t hosts_shown = 10;
constexpr std::size_t mailboxes_shown = 3;

std::vector<view::BusyHost> busiest_hosts(const Context& node, const HostLoads& loads) {
  std::vector<std::pair<std::string, HostLoad>> busiest(std::min(hosts_shown, loads.size()));
  const auto size = [](const auto& host) { return host.second.queued + host.second.in_flight; };
  std::ranges::partial_sort_copy(loads, busiest, std::greater{}, size, size);
  std::vector<view::BusyHost> list;
  for (const auto& [host, load] : busiest) {
    const auto record = node.store.read<HostRecord>(shard_of(host), Table::host, host);
    list.push_back({host, load.queued, record ? record->requests : 0});
  }
  return list;
}

std::vector<view::PausedHost> paused_hosts(const Context& node, const std::vector<Shard>& shards) {
  std::vector<view::PausedHost> list;
  for (const auto table : {Table::pause, Table::throttled}) {
    for (const Shard shard : shards) {
      node.store.scan(key_of(shard, table), [&](std::string_view key, std::string_view value) {
        if (list.size() >= hosts_shown) return false;
        const auto until =
            table == Table::pause ? decode<Time>(value) : decode<Expiring>(value).expires_at;
        if (until > node.now() && !stands_for_all(name_in(key)))
          list.push_back({std::string{name_in(key)}, until});
        return true;
      });
    }
  }
  return list;
}

// A `pause --all` that was cut short holds in some shards only, which is no pause of every host.
class PauseOfAll {
 public:
  void add(std::optional<Time> until) {
    any_ |= until.has_value();
    earliest_ = std::min(earliest_, until);
  }

  std::optional<Time> until() const { return any_ ? earliest_ : std::nullopt; }

  void warn_if_partial(std::vector<std::string>& warnings) const {
    const std::string warning =
        "pause --all holds for some hosts only; give pause --all or resume --all again";
    if (any_ && !earliest_ && std::ranges::count(warnings, warning) == 0)
      warnings.push_back(warning);
  }

 private:
  bool any_ = false;
  std::optional<Time> earliest_ = end_of_time;
};

Task<ReplyTo<GetStats>> serve_stats(const Call<GetStats>& call) {
  const auto queue = co_await call.ask(DescribeJobQueue{});
  auto& node = call.node();
  view::Counters counters{.hosts = queue.hosts,
                          .requests = node.counters.requests,
                          .polls = node.counters.polls,
                          .not_modified = node.counters.not_modified,
                          .entries = node.counters.entries,
                          .errors = node.counters.errors,
                          .overdue = queue.overdue,
                          .event_log_bytes = node.store.event_bytes(),
                          .lag_seconds = queue.lag / 1s,
                          .idle = queue.idle,
                          .event_log_budget_bytes = node.settings().events.disk_budget};
  const auto shards = node.ownership.serving();
  PauseOfAll pause;
  for (const Shard shard : shards) {
    const auto until = node.store.read<Time>(shard, Table::pause, all_hosts_of(shard));
    pause.add(until > node.now() ? until : std::nullopt);
    counters.feeds += node.store.head(shard).feeds;
    counters.in_flight += node.ownership.in_flight(shard);
  }
  const auto blocked = node.trouble();
  auto reply = call.reply_with({.totals = {counters},
                                .busiest_hosts = busiest_hosts(node, host_loads(node, queue)),
                                .paused_hosts = paused_hosts(node, shards),
                                .nodes = {{.name = node.self.name,
                                           .up = true,
                                           .ready = !blocked,
                                           .trouble = blocked.value_or(""),
                                           .shards = shards.size(),
                                           .counters = Inlined<view::Counters>{counters}}},
                                .all_paused_until = pause.until()});
  pause.warn_if_partial(reply.warnings);
  co_return reply;
}

void add_node(view::Stats& all, const view::Stats& node) {
  using view::Counters;
  for (const auto counter :
       {&Counters::feeds, &Counters::hosts, &Counters::requests, &Counters::polls,
        &Counters::not_modified, &Counters::entries, &Counters::errors, &Counters::overdue,
        &Counters::in_flight, &Counters::event_log_bytes, &Counters::event_log_budget_bytes}) {
    all.totals.*counter += node.totals.*counter;
  }
  all.totals.lag_seconds = std::max(all.totals.lag_seconds, node.totals.lag_seconds);
  all.totals.idle &= node.totals.idle;
  std::ranges::copy(node.busiest_hosts, std::back_inserter(all.busiest_hosts));
  std::ranges::copy(node.paused_hosts, std::back_inserter(all.paused_hosts));
  all.nodes.push_back(node.nodes.at(0));
}

Task<ReplyTo<GetStats>> route_stats(const Call<GetStats>& call) {
  const auto parts = co_await ask_nodes(call, call.request, call.request.only_this_node,
                                        call.node().environment.timing.reply);
  view::Stats all{.at = call.self.now()};
  auto warnings = concatenated(parts).warnings;
  PauseOfAll pause;
  for (const auto& [node, reply] : parts) {
    if (reply) {
      add_node(all, reply->rows.at(0));
      if (all.nodes.back().shards > 0) pause.add(reply->rows.at(0).all_paused_until);
      for (const auto& warning : reply->warnings) {
        if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
      }
    } else {
      all.nodes.push_back({.name = node->name, .trouble = reply.error().message});
    }
  }
  std::ranges::stable_sort(all.busiest_hosts, std::greater{}, &view::BusyHost::queued);
  all.busiest_hosts.resize(std::min(all.busiest_hosts.size(), hosts_shown));
  all.all_paused_until = pause.until();
  pause.warn_if_partial(warnings);
  co_return {{all}, warnings};
}

void add_shard(NodeFigures& figures, const Context& node, Shard shard) {
  const auto head = node.store.head(shard);
  auto& active = figures.feeds_by_status["active"];
  active += static_cast<std::int64_t>(head.feeds);
  for (const auto& [status, feeds] : head.failing) {
    figures.feeds_by_status[std::string{name_of(status)}] += feeds;
    active -= feeds;
  }
  for (const auto& [name, offset] : event_log::consumers(node.store, shard)) {
    const auto lag = event_log::lag(node.store, shard, offset.position());
    figures.lag_events[name] += static_cast<std::int64_t>(lag.events);
    figures.lag_seconds[name] =
        std::max(figures.lag_seconds[name], (node.now() - lag.oldest.value_or(end_of_time)) / 1s);
  }
}

ReplyTo<GetFigures> route_figures(const Call<GetFigures>& call) {
  const auto& node = call.node();
  const auto& counters = node.counters;
  NodeFigures figures{.disk_budget = node.settings().events.disk_budget,
                      .request_time = counters.request_time.read(),
                      .entry_delay = counters.entry_delay.read(),
                      .hub_leases = counters.hub_leases,
                      .hub_pushes = counters.hub_pushes,
                      .hub_failures = counters.hub_failures};
  for (const auto status : names_of(FeedStatus{})) figures.feeds_by_status[std::string{status}] = 0;
  for (const Shard shard : node.ownership.serving()) add_shard(figures, node, shard);
  for (std::size_t code = 0; code < counters.errors_by_code.size(); ++code) {
    const auto errors = static_cast<std::int64_t>(counters.errors_by_code.at(code));
    if (errors > 0)
      figures.errors_by_code[std::string{name_of(static_cast<ErrorCode>(code))}] += errors;
  }
  return call.reply_with(std::move(figures));
}

view::ActorKind describe_kind(Context& node, Kind kind) {
  const auto& totals = node.actor_stats.totals(kind);
  view::ActorKind shown{.node = node.self.name,
                        .kind = std::string{name_of(kind)},
                        .messages = totals.messages,
                        .handling_seconds = static_cast<double>(totals.handling_nanoseconds) / 1e9,
                        .restarts = totals.restarts};
  std::multimap<std::int64_t, std::string, std::greater<>> deepest;
  node.actor_stats.for_each(kind, [&](const ActorStats::Live& actor) {
    ++shown.count;
    // The requests that a host has yet to send wait for it as messages do.
    const auto depth = actor.mailbox + static_cast<std::int64_t>(actor.queued);
    if (depth <= 0) return;
    shown.mailbox += depth;
    deepest.emplace(depth, actor.name.empty() ? shown.kind : actor.name);
    if (deepest.size() > mailboxes_shown) deepest.erase(std::prev(deepest.end()));
  });
  for (const auto& [depth, name] : deepest) shown.deepest.push_back({name, depth});
  return shown;
}

Task<ReplyTo<ListActors>> route_actors(const Call<ListActors>& call) {
  const auto& wanted = call.request;
  const auto kinds = names_of(Kind{});
  if (!wanted.kind.empty() && std::ranges::count(kinds, wanted.kind) == 0) {
    throw Failure{ErrorCode::usage, "no kind of actor is named " + in_quotes(wanted.kind) + "; " +
                                        suggestion(wanted.kind, {kinds.begin(), kinds.end()})};
  }
  if (!wanted.node.empty()) configured_node(call.node().settings(), wanted.node);
  auto parts =
      co_await ask_nodes(call, wanted, wanted.only_this_node, call.node().environment.timing.reply);
  std::erase_if(parts, [&](const auto& part) {
    return !wanted.node.empty() && part.node->name != wanted.node;
  });
  co_return concatenated(parts);
}

ReplyTo<ListActors> serve_actors(const Call<ListActors>& call) {
  Reply<view::ActorKind> reply;
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    if (!call.request.kind.empty() && call.request.kind != name_of(static_cast<Kind>(kind)))
      continue;
    reply.rows.push_back(describe_kind(call.node(), static_cast<Kind>(kind)));
  }
  return reply;
}

}  // namespace

CommandHandlers stats_commands() {
  return {
      handler<GetStats>(route_stats, serve_stats),
      handler<GetFigures>(route_figures, nullptr),
      handler<ListActors>(route_actors, serve_actors),
  };
}

}  // namespace serene
