#pragma once

#include <map>

#include "messages/commands/declaration.hpp"
#include "util/histogram.hpp"

namespace serene {

namespace view {

// Of one node, or of them all.
struct Counters {
  std::uint64_t feeds = 0;
  std::uint64_t hosts = 0;
  std::uint64_t requests = 0;
  std::uint64_t polls = 0;
  std::uint64_t not_modified = 0;
  std::uint64_t entries = 0;
  std::uint64_t errors = 0;
  std::uint64_t overdue = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t event_log_bytes = 0;
  std::int64_t lag_seconds = 0;
  bool idle = true;
  std::uint64_t event_log_budget_bytes = 0;
  SERENE_FIELDS(feeds, hosts, requests, polls, not_modified, entries, errors, overdue, in_flight,
                event_log_bytes, lag_seconds, idle, event_log_budget_bytes)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"polls", "Like the other counters, since each node started."},
      {"overdue",
       "Each node counts one for each host beyond the first hundred, and stops at about 10,000 "
       "beyond those running."},
  });
};

struct NodeStats {
  std::string name;
  bool up = false;
  bool ready = false;
  OptionalText trouble;
  std::size_t shards = 0;
  Omitted<Inlined<Counters>> counters;
  SERENE_FIELDS(name, up, ready, trouble, shards, counters)
};

struct BusyHost {
  std::string host;
  std::size_t queued = 0;
  std::uint64_t requests = 0;
  SERENE_FIELDS(host, queued, requests)
};

struct PausedHost {
  std::string host;
  Time paused_until;
  SERENE_FIELDS(host, paused_until)
};

struct Stats {
  Inlined<Counters> totals;
  std::vector<BusyHost> busiest_hosts;
  std::vector<PausedHost> paused_hosts;
  std::vector<NodeStats> nodes;
  Time at;
  std::optional<Time> all_paused_until;
  SERENE_FIELDS(totals, busiest_hosts, paused_hosts, nodes, at, all_paused_until)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"paused_hosts", "Up to ten for each node."},
      {"at", "The cluster's time."},
      {"all_paused_until", "While pause --all holds; in the year 9999 if it has no end."},
  });
};

struct Mailbox {
  std::string name;
  std::int64_t mailbox = 0;
  SERENE_FIELDS(name, mailbox)
};

struct ActorKind {
  std::string node;
  std::string kind;
  std::size_t count = 0;
  std::uint64_t messages = 0;
  std::int64_t mailbox = 0;
  double handling_seconds = 0;
  std::uint64_t restarts = 0;
  std::vector<Mailbox> deepest;
  SERENE_FIELDS(node, kind, count, messages, mailbox, handling_seconds, restarts, deepest)
};

}  // namespace view

struct GetStats {
  static constexpr std::string_view command = "stats";
  using Row = view::Stats;
  bool only_this_node = false;
  SERENE_FIELDS(only_this_node)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Show the counters of the cluster and of each node",
            .route = {"GET", "/v1/stats", "stats"}};
  }
};

// What only the metrics show of a node.
struct NodeFigures {
  std::uint64_t disk_budget = 0;
  std::map<std::string, std::int64_t> feeds_by_status;
  std::map<std::string, std::int64_t> errors_by_code;
  // These two are by consumer.
  std::map<std::string, std::int64_t> lag_events;
  std::map<std::string, std::int64_t> lag_seconds;
  Histogram::Reading request_time;
  Histogram::Reading entry_delay;
  std::uint64_t hub_leases = 0;
  std::uint64_t hub_pushes = 0;
  std::uint64_t hub_failures = 0;
  SERENE_FIELDS(disk_budget, feeds_by_status, errors_by_code, lag_events, lag_seconds, request_time,
                entry_delay, hub_leases, hub_pushes, hub_failures)
};

// The node that is asked answers for itself.
struct GetFigures {
  static constexpr std::string_view command = "figures";
  using Row = NodeFigures;
  SERENE_FIELDS()
};

struct ListActors {
  static constexpr std::string_view command = "actors";
  using Row = view::ActorKind;
  bool only_this_node = false;
  std::string kind;
  std::string node;
  SERENE_FIELDS(only_this_node, kind, node)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Show the actors by node and kind",
            .example = "--kind host --on a",
            .parameters = {sets<&ListActors::kind>({"kind", Form::option, "KIND",
                                                    "only this kind, such as feed or host"}),
                           sets<&ListActors::node>({.name = "node",
                                                    .form = Form::option,
                                                    .placeholder = "NODE",
                                                    .help = "only those on this node",
                                                    .spelling = "on"})},
            .route = {"GET", "/v1/actors", "listActors"},
            .list = "actors",
            .columns = {"node", "kind", "count", "messages", "mailbox", "handling_seconds",
                        "restarts", "deepest"}};
  }
};

struct WatchActivity {
  static constexpr std::string_view command = "top";
  using Row = Nothing;

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Watch rates, lag, actors and the busiest hosts live",
            .offered = Offered::command_line};
  }
};

using StatsCommands = CommandList<GetStats, ListActors, WatchActivity>;

}  // namespace serene
