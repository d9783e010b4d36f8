#include "cli/client/top.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/cells.hpp"
#include "cli/output/screen.hpp"
#include "cli/output/views.hpp"
#include "cli/signals.hpp"
#include "messages/commands/stats.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration refresh_interval = 1s;

Sample take_sample(const Execute& execute) {
  const auto stats = run(execute, GetStats{});
  return {std::chrono::steady_clock::now(), json_of(stats.rows.at(0)),
          json_of(run(execute, ListActors{}).rows), stats.warnings};
}

double number(const Json& object, std::string_view key) {
  const auto& value = member(object, key);
  return value.is_number() ? value.get<double>() : 0;
}

// How much a counter of `row` grew since its twin among `earlier`. Counters start again with their
// node, so they are compared node by node, and one that was absent or has shrunk counts for
// nothing.
double growth(const Json& earlier, const Json& row, std::string_view counter) {
  for (const auto& twin : earlier) {
    const auto same = [&](const char* key) { return member(twin, key) == member(row, key); };
    if (same("name") && same("node") && same("kind") && member(twin, "up") != false) {
      return std::max(0.0, number(row, counter) - number(twin, counter));
    }
  }
  return 0;
}

void add_to(Json& totals, const std::string& key, double amount) {
  totals[key] = number(totals, key) + amount;
}

Json activity_by_kind(const Json& before, const Json& after, double seconds) {
  auto kinds = Json::object();
  for (const auto& row : after) {
    auto& kind = kinds[row.at("kind").get<std::string>()];
    kind["kind"] = row.at("kind");
    for (const auto* gauge : {"count", "mailbox", "restarts"}) {
      kind[gauge] = static_cast<std::int64_t>(number(kind, gauge) + number(row, gauge));
    }
    add_to(kind, "messages/s", growth(before, row, "messages") / seconds);
    add_to(kind, "busy_%", 100 * growth(before, row, "handling_seconds") / seconds);
    for (const auto& actor : member(row, "deepest")) {
      if (number(actor, "mailbox") > number(kind["deepest"], "mailbox")) kind["deepest"] = actor;
    }
  }
  Json::array_t rows(kinds.begin(), kinds.end());
  std::ranges::stable_sort(rows, std::greater{},
                           [](const Json& kind) { return number(kind, "messages/s"); });
  return rows;
}

// Two lists in one table, because a screen is short of lines.
Json hosts_side_by_side(const Json& now) {
  auto rows = Json::array();
  for (const std::string kind : {"busiest", "paused"}) {
    std::size_t index = 0;
    for (const auto& host : member(now, kind + "_hosts")) {
      auto& row = rows[index++];
      row[kind + "_host"] = member(host, "host");
      row.update(host);
    }
  }
  return rows;
}

std::string frame(const Console& console, const Json& now) {
  auto text = console.styled("serenebot top", Style::bold) +
              console.styled("  " + to_rfc3339(time_now()), Style::dim) + "\n";
  for (const auto& warning : now.at("warnings")) {
    text += console.styled(printable(warning.get<std::string>()), Style::caution) + "\n";
  }
  const auto add_table = [&](const Columns& columns, const Json& rows) {
    if (!rows.empty()) text += "\n" + table_view(console, columns, rows);
  };
  add_table({"feeds", "hosts", "requests/s", "polls/s", "304_%", "entries/s", "errors/s", "overdue",
             "lag_seconds"},
            Json::array({now}));
  add_table({"name", "up", "shards", "feeds", "requests/s", "in_flight", "lag_seconds", "trouble"},
            now.at("nodes"));
  add_table({"busiest_host", "queued", "requests", "paused_host", "paused_until"},
            hosts_side_by_side(now));
  // Last, and the busiest first, because a short screen leaves out the end.
  add_table({"kind", "count", "messages/s", "busy_%", "mailbox", "restarts", "deepest"},
            now.at("actors"));
  return text;
}

void watch(const Execute& execute, const Console& console, Sample last) {
  const Screen screen{console};
  screen.draw(frame(console, activity(last, last)));
  while (screen.wait_unless_quit(refresh_interval)) {
    try {
      auto sample = take_sample(execute);
      screen.draw(frame(console, activity(last, sample)));
      last = std::move(sample);
    } catch (const Failure& failure) {
      screen.draw(console.styled(printable(failure.what()), Style::bad) + "\nStill trying.\n");
    }
  }
}

}  // namespace

Json activity(const Sample& before, const Sample& after) {
  const std::chrono::duration<double> elapsed = after.taken_at - before.taken_at;
  const auto seconds = std::max(elapsed.count(), 0.001);
  auto now = after.stats;
  for (auto& node : now.at("nodes")) {
    for (const std::string counter : {"requests", "polls", "not_modified", "entries", "errors"}) {
      node[counter + "/s"] = growth(before.stats.at("nodes"), node, counter) / seconds;
    }
  }
  const auto nodes = now.at("nodes");
  for (const auto& node : nodes) {
    for (const auto& [key, value] : node.items()) {
      if (key.ends_with("/s")) add_to(now, key, value.get<double>());
    }
  }
  // Since the nodes started, because one second seldom has enough polls for a share.
  const auto polls = number(now, "polls");
  now["304_%"] = polls > 0 ? Json(100 * number(now, "not_modified") / polls) : Json();
  now["actors"] = activity_by_kind(before.actors, after.actors, seconds);
  now["warnings"] = after.warnings;
  return now;
}

void run_top(const Execute& execute, const Console& console) {
  auto first = take_sample(execute);
  catch_stop_signals();
  if (console.terminal && !console.json) return watch(execute, console, std::move(first));
  sleep_unless_stopped(refresh_interval);
  const auto now = activity(first, take_sample(execute));
  console.write(console.json ? dump(now) + "\n" : frame(console, now));
}

}  // namespace serene
