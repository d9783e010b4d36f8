#include <fmt/core.h>

#include "actors/control/routing.hpp"
#include "base/text.hpp"
#include "formats/scan.hpp"
#include "messages/commands/events.hpp"
#include "storage/event_log.hpp"

namespace serene {
namespace {

using event_log::Cursor;

// A node's part of `consumers remove`.
struct EraseOffsets {
  static constexpr std::string_view command = "erase offsets";
  using Row = bool;  // whether it had any
  std::string consumer;
  SERENE_FIELDS(consumer)
};

// A node's part of `ack`.
struct MoveOffsets {
  static constexpr std::string_view command = "move offsets";
  using Row = bool;  // whether this may be the consumer's first acknowledgement
  std::string consumer;
  Cursor receipt;
  SERENE_FIELDS(consumer, receipt)
};

// Tells every shard of a consumer's first acknowledgement.
struct ConfirmConsumer {
  static constexpr std::string_view command = "confirm consumer";
  using Row = Nothing;
  std::string consumer;
  SERENE_FIELDS(consumer)
};

void check_consumer_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  if (name.empty() || name.size() > longest || printable(name) != name ||
      name.find_first_of(" /") != std::string::npos) {
    throw Failure{
        ErrorCode::usage,
        fmt::format("a consumer's name has 1 to {} characters, with no space or slash", longest)};
  }
}

Cursor cursor_in(const std::string& text) {
  if (text.empty()) return {};
  auto cursor = attempt([bytes = from_cursor(text)] { return decode<Cursor>(bytes); });
  if (!cursor) throw Failure{ErrorCode::usage, "the receipt is not one that serenebot gave out"};
  return *cursor;
}

// A feed never leaves its shard, and offsets are kept by shard, whatever the number of parts.
std::vector<Shard> shards_in(std::string_view partition) {
  auto shards = all_shards();
  if (partition.empty()) return shards;
  const auto index = whole_number(trimmed(take_through(partition, "/"))).value_or(0);
  const auto parts = whole_number(trimmed(partition)).value_or(0);
  if (index == 0 || index > parts || parts > shard_count) {
    throw Failure{
        ErrorCode::usage,
        fmt::format("write a partition as I/N, such as 1/4, with I from 1 to N and N at most {}",
                    shard_count)};
  }
  std::erase_if(shards, [&](Shard shard) { return shard % parts != index - 1; });
  return shards;
}

Failure no_such_consumer(const std::string& name) {
  return Failure{ErrorCode::not_found, fmt::format("there is no consumer {}", in_quotes(name))};
}

void merge_events(const Call<ReadEvents>& call, Gathered<Reply<Event>> gathered) {
  Reply<Event> page{.warnings = warnings_about(call.node(), gathered.missing)};
  if (gathered.parts.empty()) throw Failure{ErrorCode::unavailable, page.warnings.front()};
  auto cursor = cursor_in(call.request.after);
  for (auto& part : gathered.parts) {
    // Rounding up can give more than was asked for. A part that is left out is read again.
    if (page.rows.size() + part.rows.size() > page_size(call.request.limit)) continue;
    std::ranges::move(part.rows, std::back_inserter(page.rows));
    for (const auto& [shard, position] : cursor_in(part.cursor)) cursor[shard] = position;
  }
  page.cursor = to_cursor(encode(cursor));
  call.reply(page);
}

void route_events(const Call<ReadEvents>& call) {
  if (!call.request.consumer.empty()) check_consumer_name(call.request.consumer);
  // Each node gives its share of the page.
  auto share = call.request;
  const auto shards = shards_in(share.partition);
  const auto nodes = call.node().settings().nodes.size();
  share.limit = (page_size(share.limit) + nodes - 1) / nodes;
  ask_owners(call, share, shards, Unserved::skip, merge_events);
}

void confirm_here(const BasicCall& call, const std::string& consumer) {
  for (const Shard shard : call.shards)
    value_or_throw(event_log::confirm(call.node().store, shard, consumer));
}

// Moves `start` on to the consumer's offsets.
void skip_acknowledged(const Call<ReadEvents>& call, Cursor& start) {
  std::size_t provisional = 0;
  for (const Shard shard : call.shards) {
    const auto offset =
        value_or_throw(event_log::open_offset(call.node().store, shard, call.request.consumer));
    start[shard] = std::max(start[shard], offset.position());
    provisional += offset.provisional ? 1 : 0;
  }
  // A shard that was out of reach at the first acknowledgement learns of it from the others.
  if (provisional > 0 && provisional < call.shards.size())
    confirm_here(call, call.request.consumer);
}

void serve_events(const Call<ReadEvents>& call) {
  const auto& store = call.node().store;
  auto start = cursor_in(call.request.after);
  for (const Shard shard : call.shards) {
    if (!event_log::has_reached(store, shard, start[shard])) start[shard] = {};
  }
  if (!call.request.consumer.empty()) skip_acknowledged(call, start);
  auto cursor = start;
  Reply<Event> page{event_log::read(store, call.shards, cursor, call.request.limit)};
  std::erase_if(cursor, [&](const auto& read) { return start[read.first] == read.second; });
  page.cursor = to_cursor(encode(cursor));
  call.reply(page);
}

void route_ack(const Call<Acknowledge>& call) {
  check_consumer_name(call.request.consumer);
  const MoveOffsets move{call.request.consumer, cursor_in(call.request.receipt)};
  std::vector<Shard> shards;
  for (const auto& [shard, position] : move.receipt) shards.push_back(shard);
  ask_owners(call, move, shards, Unserved::wait, [](const auto& asked, const auto& moved) {
    const auto was_first = [](const Reply<bool>& part) -> bool { return part.rows.at(0); };
    if (std::ranges::none_of(moved.parts, was_first)) return asked.answer({});
    ask_owners(asked, ConfirmConsumer{asked.request.consumer}, all_shards(), Unserved::skip,
               [](const auto& confirmed, const auto& /*parts*/) { confirmed.answer({}); });
  });
}

void serve_move(const Call<MoveOffsets>& call) {
  const auto& [consumer, receipt] = call.request;
  bool known = false;
  bool first = false;
  for (const Shard shard : call.shards) {
    const auto before = value_or_throw(
        event_log::acknowledge(call.node().store, shard, consumer, receipt.at(shard)));
    known |= before.has_value();
    first |= before && before->provisional;
  }
  if (!known) throw no_such_consumer(consumer);
  call.answer(first);
}

void serve_confirm(const Call<ConfirmConsumer>& call) {
  confirm_here(call, call.request.consumer);
  call.reply({});
}

// One row for each name, from rows for its shards or its nodes.
std::vector<view::Consumer> summed(const std::vector<view::Consumer>& parts) {
  std::map<std::string, view::Consumer> by_name;
  for (const auto& [name, lag, oldest] : parts) {
    auto& sum = by_name.try_emplace(name, view::Consumer{name}).first->second;
    sum.lag += lag;
    if (oldest)
      sum.oldest_unread_at = std::min(*oldest, sum.oldest_unread_at.value_or(end_of_time));
  }
  std::vector<view::Consumer> rows;
  rows.reserve(by_name.size());
  for (auto& [name, sum] : by_name) rows.push_back(std::move(sum));
  return rows;
}

void route_consumers(const Call<ListConsumers>& call) {
  ask_owners(call, call.request, all_shards(), Unserved::skip,
             [](const auto& asked, const auto& gathered) {
               std::vector<view::Consumer> rows;
               for (const auto& part : gathered.parts)
                 std::ranges::copy(part.rows, std::back_inserter(rows));
               asked.reply({summed(rows), warnings_about(asked.node(), gathered.missing)});
             });
}

void serve_consumers(const Call<ListConsumers>& call) {
  const auto& store = call.node().store;
  std::vector<view::Consumer> rows;
  for (const Shard shard : call.shards) {
    for (const auto& [name, offset] : event_log::consumers(store, shard)) {
      const auto lag = event_log::lag(store, shard, offset.position());
      rows.push_back({name, lag.events, lag.oldest});
    }
  }
  call.reply({summed(rows)});
}

void route_remove(const Call<RemoveConsumer>& call) {
  check_consumer_name(call.request.name);
  ask_owners(call, EraseOffsets{call.request.name}, all_shards(), Unserved::wait,
             [](const auto& asked, const auto& gathered) {
               const auto removed = [](const Reply<bool>& part) -> bool { return part.rows.at(0); };
               if (std::ranges::none_of(gathered.parts, removed))
                 throw no_such_consumer(asked.request.name);
               asked.answer({asked.request.name});
             });
}

void serve_erase(const Call<EraseOffsets>& call) {
  const auto& name = call.request.consumer;
  bool removed = false;
  for (const Shard shard : call.shards) {
    if (!call.node().store.disk().get(key_of(shard, Table::consumer, name))) continue;
    Change change{shard};
    change.erase(Table::consumer, name);
    removed |= value_or_throw(call.node().store.write(std::move(change)));
  }
  call.answer(removed);
}

void route_seek(const Call<SeekConsumer>& call) {
  const auto& [name, moment] = call.request;
  check_consumer_name(name);
  const auto time = moment.at.value_or(call.self.now() - moment.ago);
  ask_owners(call, SeekConsumer{name, {time}}, all_shards(), Unserved::wait,
             [time](const auto& asked, const auto& /*parts*/) {
               asked.answer({asked.request.name, time});
             });
}

void serve_seek(const Call<SeekConsumer>& call) {
  const auto& [name, moment] = call.request;
  for (const Shard shard : call.shards) {
    value_or_throw(event_log::seek(call.node().store, shard, name, moment.at.value()));
  }
  call.node().event_signal.raise();
  call.reply({});
}

// Answers as soon as one node's log has changed, or else when all have waited in vain.
void route_await(const Call<AwaitEvents>& call) {
  const auto& nodes = call.node().settings().nodes;
  const auto unanswered = std::make_shared<std::size_t>(nodes.size());
  for (const auto& node : nodes) {
    call.self.ask_node(node.name, Serve{command_of(call.request)}, 2 * call.request.timeout,
                       [call, unanswered](Result<Served> served) {
                         const bool changed =
                             served && !decode<ReplyTo<AwaitEvents>>(served->reply).rows.empty();
                         if (changed) return call.respond(std::move(served->reply));
                         if (--*unanswered == 0) call.reply({});
                       });
  }
}

void serve_await(const Call<AwaitEvents>& call) {
  const auto& name = call.node().self.name;
  auto& signal = call.node().event_signal;
  const auto answer = call.self.resuming(call.then<std::uint64_t>(
      [name](const auto& asked, std::uint64_t version) { asked.answer({name, version}); }));
  const auto& known = call.request.known;
  const auto wait = signal.on_change(known.contains(name) ? known.at(name) : 0, answer);
  call.self.after(call.request.timeout, [call, wait] { call.reply({}); });
}

}  // namespace

CommandHandlers event_commands() {
  return {
      handler<ReadEvents>(route_events, serve_events),
      handler<Acknowledge>(route_ack, nullptr),
      handler<MoveOffsets>(nullptr, serve_move),
      handler<ConfirmConsumer>(nullptr, serve_confirm),
      handler<AwaitEvents>(route_await, serve_await),
      handler<ListConsumers>(route_consumers, serve_consumers),
      handler<RemoveConsumer>(route_remove, nullptr),
      handler<EraseOffsets>(nullptr, serve_erase),
      handler<SeekConsumer>(route_seek, serve_seek),
  };
}

}  // namespace serene
