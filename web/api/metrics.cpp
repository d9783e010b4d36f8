#include "web/api/metrics.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <fstream>

#include "messages/commands/nodes.hpp"
#include "messages/commands/stats.hpp"
#include "messages/json.hpp"

namespace serene {
namespace {

struct Metric {
  std::string_view name;  // a counter's ends with _total
  const char* member;
  std::string_view help;
};

// clang-format off
constexpr auto node_metrics = std::to_array<Metric>({
  {"ready", "ready", "1 if the node is fetching, 0 if it has had to stop."},
  {"shards", "shards", "Shards that the node owns."},
  {"unprotected_shards", "unprotected_shards", "Those of them that lack a current copy elsewhere."},
  {"given_up_shards", "given_up_shards", "Those that went on without their newest copies."},
  {"replication_lag_seconds", "replication_lag_seconds", "Age of the oldest uncopied write."},
  {"replicated_bytes_total", "replicated_bytes", "Bytes sent to other nodes' copies."},
  {"feeds", "feeds", "Feeds in the node's shards."},
  {"hosts", "hosts", "Hosts that the node has work scheduled for."},
  {"requests_total", "requests", "Requests to publishers, for every purpose."},
  {"polls_total", "polls", "Finished polls."},
  {"not_modified_total", "not_modified", "Polls that were answered with 304."},
  {"entries_total", "entries", "New and updated entries logged."},
  {"errors_total", "errors", "Polls that failed."},
  {"websub_leases_total", "hub_leases", "Leases that hubs have granted or renewed."},
  {"websub_pushes_total", "hub_pushes", "Pushes for feeds that have a lease."},
  {"websub_failures_total", "hub_failures", "Requests to hubs that failed or were not verified."},
  {"requests_in_flight", "in_flight", "Requests that wait for a response."},
  {"overdue_polls", "overdue", "Polls that are past their time. In a large backlog, a lower bound."},
  {"lag_seconds", "lag_seconds", "The longest that a due poll has waited for the node."},
  {"event_log_bytes", "event_log_bytes", "Size of the event log."},
  {"event_log_budget_bytes", "budget", "Size of the event log at which polling pauses."},
  {"cpu_seconds_total", "cpu", "Processor time that the process has used."},
  {"resident_memory_bytes", "memory", "Memory that the process holds."},
});

constexpr auto actor_metrics = std::to_array<Metric>({
  {"actors", "count", "Live actors."},
  {"actor_mailbox_messages", "mailbox", "Messages and requests that wait for an actor."},
  {"actor_messages_total", "messages", "Messages handled."},
  {"actor_handling_seconds_total", "handling_seconds", "Time spent handling messages."},
  {"actor_restarts_total", "restarts", "Actors that failed."},
});
// clang-format on

template <class C>
std::vector<typename C::Row> local_rows(const Execute& execute) {
  auto reply = run(execute, C{.only_this_node = true});
  if (!reply.warnings.empty()) throw Failure{ErrorCode::unavailable, reply.warnings.front()};
  return std::move(reply.rows);
}

view::NodeStats local_stats(const Execute& execute) {
  return local_rows<GetStats>(execute).at(0).nodes.at(0);
}

std::int64_t resident_bytes() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

std::string heading(const Metric& metric) {
  return fmt::format("# HELP serenebot_{0} {1}\n# TYPE serenebot_{0} {2}\n", metric.name,
                     metric.help, metric.name.ends_with("_total") ? "counter" : "gauge");
}

std::string sample(const Metric& metric, std::string_view labels, const Json& row) {
  return fmt::format("serenebot_{}{{{}}} {}\n", metric.name, labels, dump(row.at(metric.member)));
}

std::string family(std::string_view name, std::string_view help, std::string_view node_label,
                   std::string_view label, const std::map<std::string, std::int64_t>& values) {
  auto text = heading({name, nullptr, help});
  for (const auto& [key, value] : values)
    text += fmt::format("serenebot_{}{{{},{}={}}} {}\n", name, node_label, label, dump(key), value);
  return text;
}

std::string histogram(std::string_view name, std::string_view help, std::string_view labels,
                      const Histogram::Reading& reading) {
  auto text = fmt::format("# HELP serenebot_{0} {1}\n# TYPE serenebot_{0} histogram\n", name, help);
  std::uint64_t count = 0;
  for (std::size_t index = 0; index < reading.counts.size(); ++index) {
    count += reading.counts[index];
    const auto bound =
        index < reading.bounds.size() ? dump(in_seconds(reading.bounds[index])) : "+Inf";
    text += fmt::format("serenebot_{}_bucket{{{},le=\"{}\"}} {}\n", name, labels, bound, count);
  }
  return text + fmt::format("serenebot_{0}_sum{{{1}}} {2}\nserenebot_{0}_count{{{1}}} {3}\n", name,
                            labels, dump(in_seconds(reading.sum)), count);
}

std::string figures_text(const NodeFigures& figures, std::string_view node) {
  return family("feeds_by_status", "Feeds in the node's shards.", node, "status",
                figures.feeds_by_status) +
         family("errors_by_code_total", "Polls that failed.", node, "code",
                figures.errors_by_code) +
         family("consumer_lag_events", "Events of the node's shards that are not acknowledged.",
                node, "consumer", figures.lag_events) +
         family("consumer_lag_seconds", "Age of the oldest of them.", node, "consumer",
                figures.lag_seconds) +
         histogram("request_duration_seconds", "Time from a request to the end of its response.",
                   node, figures.request_time) +
         histogram("entry_delay_seconds",
                   "Time from a new entry's date to its event, backfill apart.", node,
                   figures.entry_delay);
}

std::string losses_text(const Execute& execute, const std::string& node, std::string_view label) {
  std::map<std::string, std::int64_t> by_shard;
  // They are unknown while etcd is out of reach, which other metrics tell.
  for (const auto& loss :
       attempt([&] { return run(execute, ListLosses{}); }).value_or(Reply<view::Loss>{}).rows) {
    if (loss.node != node) continue;
    const auto from = loss.missing_from.value_or(Time{}).time_since_epoch() / 1s;
    auto& earliest = by_shard.try_emplace(std::to_string(loss.shard), from).first->second;
    earliest = std::min(earliest, from);
  }
  return family("events_missing_since_seconds",
                "Unix time from which a shard that was given up may lack events.", label, "shard",
                by_shard);
}

}  // namespace

std::string metrics_text(const Execute& execute) {
  const auto figures = run(execute, GetFigures{}).rows.at(0);
  auto node = json_of(local_rows<ListNodes>(execute).at(0));
  node.update(json_of(local_stats(execute)));
  node["ready"] = node.at("ready").get<bool>() ? 1 : 0;
  node["budget"] = figures.disk_budget;
  node["hub_leases"] = figures.hub_leases;
  node["hub_pushes"] = figures.hub_pushes;
  node["hub_failures"] = figures.hub_failures;
  node["cpu"] = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  node["memory"] = resident_bytes();
  const auto node_label = "node=" + dump(node.at("name"));

  std::string text;
  for (const auto& metric : node_metrics)
    text += heading(metric) + sample(metric, node_label, node);
  text += family("build_info", "Always 1; its label is the version.", node_label, "version",
                 {{node.at("version").get<std::string>(), 1}});
  text += figures_text(figures, node_label);
  if (node.at("given_up_shards") != 0) text += losses_text(execute, node.at("name"), node_label);
  const auto kinds = json_of(local_rows<ListActors>(execute));
  for (const auto& metric : actor_metrics) {
    text += heading(metric);
    for (const auto& kind : kinds) {
      text += sample(metric, node_label + ",kind=" + dump(kind.at("kind")), kind);
    }
  }
  return text;
}

}  // namespace serene
