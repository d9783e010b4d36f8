#include <fmt/format.h>

#include <algorithm>

#include "actors/control/routing.hpp"
#include "base/text.hpp"
#include "formats/date.hpp"
#include "storage/event_log.hpp"

namespace serene {
namespace {

constexpr std::size_t longest_consumer_name = 64;

using event_log::Cursor;

std::string consumer_in(const Call& call, const std::string& argument) {
  auto name = call.command.argument(argument);
  if (name.empty() || name.size() > longest_consumer_name || printable(name) != name ||
      name.find_first_of(" /") != std::string::npos) {
    throw Failure{ErrorCode::usage,
                  fmt::format("a consumer's name has 1 to {} characters, with no space or slash",
                              longest_consumer_name)};
  }
  return name;
}

Cursor cursor_in(const std::string& text) {
  if (text.empty()) return {};
  auto cursor = attempt([bytes = from_cursor(text)] { return decode<Cursor>(bytes); });
  if (!cursor) throw Failure{ErrorCode::usage, "the receipt is not one that serenebot gave out"};
  return *cursor;
}

Failure no_such_consumer(const std::string& name) {
  return Failure{ErrorCode::not_found, fmt::format("there is no consumer {}", in_quotes(name))};
}

void route_events(const Call& call) {
  if (!call.command.argument("consumer").empty()) consumer_in(call, "consumer");
  auto cursor = cursor_in(call.command.argument("after"));
  // Each node gives its share of the page.
  auto shared = call;
  const auto nodes = call.node().settings.nodes.size();
  shared.command.arguments["limit"] = std::to_string((call.limit() + nodes - 1) / nodes);
  ask_owners(shared, all_shards(),
             [cursor, limit = call.limit()](const Call& asked, Gathered gathered) mutable {
               Reply page{.warnings = gathered.warnings(asked.node())};
               if (gathered.parts.empty())
                 throw Failure{ErrorCode::unavailable, page.warnings.front()};
               // Rounding up can give more than was asked for. A part left out is simply read
               // again.
               for (auto& part : gathered.parts) {
                 if (page.rows.size() + part.rows.size() > limit) continue;
                 std::ranges::move(part.rows, std::back_inserter(page.rows));
                 for (const auto& [shard, position] : cursor_in(part.cursor))
                   cursor[shard] = position;
               }
               page.cursor = to_cursor(encode(cursor));
               asked.respond(std::move(page));
             });
}

void serve_events(const Call& call) {
  auto& store = call.node().store;
  const auto consumer = call.command.argument("consumer");
  auto start = cursor_in(call.command.argument("after"));
  for (const Shard shard : call.shards) {
    if (consumer.empty()) break;
    start[shard] =
        std::max(start[shard], value_or_throw(event_log::open_offset(store, shard, consumer)));
  }
  auto cursor = start;
  Reply page;
  for (const auto& event : event_log::read(store, call.shards, cursor, call.limit())) {
    page.rows.push_back(dump(to_json(event)));
  }
  std::erase_if(cursor, [&](const auto& read) { return start[read.first] == read.second; });
  page.cursor = to_cursor(encode(cursor));
  call.respond(std::move(page));
}

void route_ack(const Call& call) {
  consumer_in(call, "consumer");
  if (call.command.argument("receipt").empty())
    throw Failure{ErrorCode::usage, "the receipt is missing"};
  std::vector<Shard> shards;
  for (const auto& [shard, position] : cursor_in(call.command.argument("receipt")))
    shards.push_back(shard);
  require_owners(call, shards, [](const Call& asked, const Gathered&) {
    asked.answer({{"acknowledged", true}});
  });
}

void serve_ack(const Call& call) {
  const auto consumer = consumer_in(call, "consumer");
  auto receipt = cursor_in(call.command.argument("receipt"));
  bool known = false;
  for (const Shard shard : call.shards) {
    known |=
        value_or_throw(event_log::acknowledge(call.node().store, shard, consumer, receipt[shard]));
  }
  if (!known) throw no_such_consumer(consumer);
  call.respond(Reply{});
}

struct ConsumerLags {
  std::map<std::string, event_log::Lag> lags;

  void add(const std::string& name, event_log::Lag more) {
    auto& lag = lags[name];
    lag.events += more.events;
    if (more.oldest) lag.oldest = std::min(*more.oldest, lag.oldest.value_or(end_of_time));
  }
};

void route_consumers(const Call& call) {
  ask_owners(call, all_shards(), [](const Call& asked, const Gathered& gathered) {
    ConsumerLags all;
    for (const auto& part : gathered.parts) {
      for (const auto& [name, lag] : decode<decltype(all.lags)>(part.bytes)) all.add(name, lag);
    }
    Reply reply{.warnings = gathered.warnings(asked.node())};
    for (const auto& [name, lag] : all.lags) {
      reply.rows.push_back(
          dump({{"name", name}, {"lag", lag.events}, {"oldest_unread_at", or_null(lag.oldest)}}));
    }
    asked.respond(std::move(reply));
  });
}

void serve_consumers(const Call& call) {
  const auto& store = call.node().store;
  ConsumerLags here;
  for (const Shard shard : call.shards) {
    for (const auto& [name, offset] : event_log::consumers(store, shard)) {
      here.add(name, event_log::lag(store, shard, offset));
    }
  }
  call.respond(Reply{.bytes = encode(here.lags)});
}

void route_remove(const Call& call) {
  const auto name = consumer_in(call, "name");
  require_owners(call, all_shards(), [name](const Call& asked, const Gathered& gathered) {
    if (std::ranges::all_of(gathered.parts, [](const Reply& part) { return part.rows.empty(); })) {
      throw no_such_consumer(name);
    }
    asked.answer({{"name", name}, {"removed", true}});
  });
}

void serve_remove(const Call& call) {
  const auto name = consumer_in(call, "name");
  Reply found;
  for (const Shard shard : call.shards) {
    if (!call.node().store.read<Position>(shard, Table::consumer, name)) continue;
    Change change{shard};
    change.erase(Table::consumer, name);
    value_or_throw(call.node().store.write(std::move(change)));
    found.rows = {"{}"};
  }
  call.respond(std::move(found));
}

// A date, "now", or how long ago.
Time time_in(const Call& call) {
  const auto text = call.command.argument("time");
  if (text == "now") return call.self.now();
  if (const auto ago = parse_duration(text)) return call.self.now() - *ago;
  if (const auto time = parse_date(text)) return *time;
  throw Failure{
      ErrorCode::usage,
      fmt::format("{} is neither a time such as 2026-01-31T08:00:00Z nor an age such as 2h",
                  in_quotes(text))};
}

void route_seek(const Call& call) {
  const Json row{{"name", consumer_in(call, "name")}, {"time", to_rfc3339(time_in(call))}};
  require_owners(call, all_shards(),
                 [row](const Call& asked, const Gathered&) { asked.answer(row); });
}

void serve_seek(const Call& call) {
  const auto time = time_in(call);
  for (const Shard shard : call.shards) {
    value_or_throw(event_log::seek(call.node().store, shard, consumer_in(call, "name"), time));
  }
  call.respond(Reply{});
}

}  // namespace

CommandHandlers event_commands() {
  return {{"events", route_events, serve_events},
          {"ack", route_ack, serve_ack},
          {"consumers", route_consumers, serve_consumers},
          {"consumers remove", route_remove, serve_remove},
          {"consumers seek", route_seek, serve_seek}};
}

}  // namespace serene
