#include <algorithm>

#include "actors/control/host_load.hpp"
#include "actors/control/routing.hpp"

namespace serene {
namespace {

constexpr std::size_t hosts_shown = 10;
constexpr std::size_t mailboxes_shown = 3;

constexpr auto summed =
    std::to_array<const char*>({"feeds", "hosts", "requests", "polls", "not_modified", "entries",
                                "errors", "overdue", "in_flight", "event_log_bytes"});

Json busiest_hosts(const Context& node, const HostLoads& loads) {
  std::vector<std::pair<std::string, HostLoad>> busiest(std::min(hosts_shown, loads.size()));
  const auto size = [](const auto& host) { return host.second.queued + host.second.in_flight; };
  std::ranges::partial_sort_copy(loads, busiest, std::greater{}, size, size);
  auto list = Json::array();
  for (const auto& [host, load] : busiest) {
    const auto record = node.store.read<HostRecord>(shard_of(host), Table::host, host);
    list.push_back(
        {{"host", host}, {"queued", load.queued}, {"requests", record ? record->requests : 0}});
  }
  return list;
}

Json paused_hosts(const Context& node, const std::vector<Shard>& shards) {
  auto list = Json::array();
  for (const auto table : {Table::pause, Table::throttled}) {
    for (const Shard shard : shards) {
      node.store.scan(key_of(shard, table), [&](std::string_view key, std::string_view value) {
        const auto until =
            table == Table::pause ? decode<Time>(value) : decode<Expiring>(value).expires_at;
        if (list.size() >= hosts_shown) return false;
        if (until > node.now())
          list.push_back({{"host", name_in(key)}, {"paused_until", to_rfc3339(until)}});
        return true;
      });
    }
  }
  return list;
}

void serve_stats(const Call& call) {
  call.self.ask(DescribeJobQueue{},
                call.then<JobQueueReport>([](const Call& asked, const JobQueueReport& queue) {
                  auto& node = asked.node();
                  const auto shards = node.ownership.serving();
                  const auto blocked_reason = node.blocked_reason();
                  std::uint64_t feeds = 0;
                  int in_flight = 0;
                  for (const Shard shard : shards) {
                    feeds += node.store.head(shard).feeds;
                    in_flight += node.ownership.transfers(shard);
                  }
                  const auto& counters = node.counters;
                  asked.answer({{"name", node.self.name},
                                {"up", true},
                                {"ready", !blocked_reason},
                                {"trouble", or_null(blocked_reason.value_or(""))},
                                {"shards", shards.size()},
                                {"feeds", feeds},
                                {"hosts", queue.hosts},
                                {"requests", counters.requests.load()},
                                {"polls", counters.polls.load()},
                                {"not_modified", counters.not_modified.load()},
                                {"entries", counters.entries.load()},
                                {"errors", counters.errors.load()},
                                {"overdue", queue.overdue},
                                {"in_flight", in_flight},
                                {"event_log_bytes", node.store.event_bytes()},
                                {"lag_seconds", queue.lag / 1s},
                                {"idle", queue.idle},
                                {"busiest_hosts", busiest_hosts(node, host_loads(node, queue))},
                                {"paused_hosts", paused_hosts(node, shards)}});
                }));
}

void add_node(Json& total, Json node) {
  for (const auto* counter : summed)
    total[counter] = total[counter].get<std::uint64_t>() + node[counter].get<std::uint64_t>();
  total["lag_seconds"] = std::max(total["lag_seconds"], node["lag_seconds"]);
  total["idle"] = total["idle"] && node["idle"];
  for (const auto* list : {"busiest_hosts", "paused_hosts"}) {
    total[list].insert(total[list].end(), node[list].begin(), node[list].end());
    node.erase(list);
  }
  total["nodes"].push_back(std::move(node));
}

void route_stats(const Call& call) {
  ask_nodes(call, call.node().world.timing.presence,
            [](const Call& asked, const std::vector<NodePart>& parts) {
              Json total;
              for (const auto* counter : summed) total[counter] = 0;
              total["lag_seconds"] = 0;
              total["idle"] = true;
              for (const auto* list : {"busiest_hosts", "paused_hosts", "nodes"})
                total[list] = Json::array();
              for (const auto& [node, reply] : parts) {
                if (reply) {
                  add_node(total, Json::parse(reply->rows.front()));
                } else {
                  total["nodes"].push_back({{"name", node->name},
                                            {"up", false},
                                            {"ready", false},
                                            {"trouble", reply.error().message},
                                            {"shards", 0}});
                }
              }
              auto& busiest = total["busiest_hosts"].get_ref<Json::array_t&>();
              std::ranges::stable_sort(busiest, std::greater{}, [](const Json& host) {
                return host["queued"].get<std::size_t>();
              });
              busiest.resize(std::min(busiest.size(), hosts_shown));
              asked.respond(Reply{.rows = {dump(total)}, .warnings = warnings_of(parts)});
            });
}

Json kind_json(Context& node, Kind kind) {
  std::size_t count = 0;
  std::int64_t waiting = 0;
  std::multimap<std::int64_t, std::string, std::greater<>> deepest;
  node.actor_stats.for_each(kind, [&](const ActorStats::Live& actor) {
    ++count;
    // The requests that a host has yet to send wait for it as messages do.
    const auto depth = actor.mailbox + static_cast<std::int64_t>(actor.queued);
    if (depth <= 0) return;
    waiting += depth;
    deepest.emplace(depth, actor.name.empty() ? std::string{name_of(kind)} : actor.name);
    if (deepest.size() > mailboxes_shown) deepest.erase(std::prev(deepest.end()));
  });
  auto named = Json::array();
  for (const auto& [depth, name] : deepest) named.push_back({{"name", name}, {"mailbox", depth}});
  const auto& totals = node.actor_stats.totals(kind);
  return {{"node", node.self.name},
          {"kind", name_of(kind)},
          {"count", count},
          {"messages", totals.messages.load()},
          {"mailbox", waiting},
          {"handling_seconds", static_cast<double>(totals.handling_nanoseconds) / 1e9},
          {"restarts", totals.restarts.load()},
          {"deepest", std::move(named)}};
}

void serve_actors(const Call& call) {
  Reply reply;
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    reply.rows.push_back(dump(kind_json(call.node(), static_cast<Kind>(kind))));
  }
  call.respond(std::move(reply));
}

}  // namespace

CommandHandlers stats_commands() {
  const auto route_actors = [](const Call& call) {
    ask_nodes(call, call.node().world.timing.presence,
              [](const Call& asked, const auto& parts) { asked.respond(concatenated(parts)); });
  };
  return {{"stats", route_stats, serve_stats}, {"actors", route_actors, serve_actors}};
}

}  // namespace serene
