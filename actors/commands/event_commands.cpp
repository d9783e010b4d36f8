#include <fmt/core.h>

#include "actors/commands/routing.hpp"
#include "actors/host/host_name.hpp"
#include "formats/text/scan.hpp"
#include "messages/commands/events.hpp"
#include "storage/event_log.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using event_log::Cursor;
using Receipt = std::map<Shard, Bookmark>;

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
  Receipt receipt;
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

Receipt receipt_in(const std::string& text) {
  if (text.empty()) return {};
  auto receipt = attempt([bytes = from_cursor(text)] { return decode<Receipt>(bytes); });
  if (!receipt)
    throw Failure{ErrorCode::usage,
                  "the receipt is not one that serenebot gave out; pass it on unchanged"};
  return *receipt;
}

// Several nodes may have the same to say.
void add_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  for (const auto& warning : more) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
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

bool any_says_yes(const Gathered<Reply<bool>>& gathered) {
  return std::ranges::any_of(gathered.parts,
                             [](const auto& part) -> bool { return part.rows.at(0); });
}

Failure no_such_consumer(const std::string& name) {
  return Failure{ErrorCode::not_found,
                 fmt::format("there is no consumer {}; `consumers` lists them", in_quotes(name))};
}

// Reads on past a page of which nothing is left, since an empty one means the end of the log.
Task<ReplyTo<ReadEvents>> events_of_feed(const Call<ReadEvents>& call) {
  auto next = call.request;
  const auto feed = next.feed.value();
  if (!next.consumer.empty() || !next.partition.empty()) {
    throw Failure{ErrorCode::usage,
                  "a consumer or a partition would pass over the other feeds' events; leave it "
                  "out, or the feed"};
  }
  const auto most = page_size(next.limit);
  next.limit = page_size(SIZE_MAX);
  while (true) {
    auto page = decode<Reply<Event>>(co_await pass_to_owner(call, command_of(next), home_of(feed)));
    const auto others =
        std::erase_if(page.rows, [&](const Event& event) { return event.feed_url != feed.text(); });
    if (page.rows.size() > most) {
      next.limit = std::max(most, next.limit / 2);  // a cursor stands only for a whole page
      continue;
    }
    if (others == 0 || !page.rows.empty()) co_return page;
    next.after = page.cursor;
  }
}

Task<ReplyTo<ReadEvents>> route_events(const Call<ReadEvents>& call) {
  if (call.request.feed) co_return co_await events_of_feed(call);
  if (!call.request.consumer.empty()) check_consumer_name(call.request.consumer);
  // Each node gives its share of the page.
  auto share = call.request;
  const auto nodes = call.node().settings().nodes.size();
  share.limit = (page_size(share.limit) + nodes - 1) / nodes;
  auto gathered = co_await ask_owners(call, share, shards_in(share.partition), Unserved::skip);

  Reply<Event> page{.warnings = warnings_about(call.node(), gathered.missing)};
  if (gathered.parts.empty()) throw Failure{ErrorCode::unavailable, page.warnings.front()};
  auto receipt = receipt_in(call.request.after);
  for (auto& part : gathered.parts) {
    // Rounding up can give more than was asked for. A part that is left out is read again.
    if (page.rows.size() + part.rows.size() > page_size(call.request.limit)) continue;
    std::ranges::move(part.rows, std::back_inserter(page.rows));
    add_warnings(page.warnings, part.warnings);
    for (const auto& [shard, bookmark] : receipt_in(part.cursor)) receipt[shard] = bookmark;
  }
  page.cursor = to_cursor(encode(receipt));
  co_return page;
}

void confirm_here(const BasicCall& call, const std::string& consumer) {
  for (const Shard shard : call.shards)
    value_or_throw(event_log::confirm(call.node().store, shard, consumer));
}

// A reader that is no consumer has blank ones.
std::map<Shard, ConsumerOffset> open_offsets(const Call<ReadEvents>& call) {
  std::map<Shard, ConsumerOffset> offsets;
  const auto& consumer = call.request.consumer;
  std::size_t provisional = 0;
  for (const Shard shard : call.shards) {
    auto& offset = offsets[shard];
    if (consumer.empty()) continue;
    offset = value_or_throw(event_log::open_offset(call.node().store, shard, consumer));
    provisional += offset.provisional ? 1 : 0;
  }
  // A shard that was out of reach at the first acknowledgement learns of it from the others.
  if (provisional > 0 && provisional < call.shards.size()) confirm_here(call, consumer);
  return offsets;
}

std::string warning_of_missed_events(const std::string& consumer) {
  return fmt::format(
      "events were dropped before the consumer {} had acknowledged any; `consumers` counts them, "
      "and `entries` has those that their feeds still list",
      in_quotes(consumer));
}

ReplyTo<ReadEvents> serve_events(const Call<ReadEvents>& call) {
  const auto& node = call.node();
  const auto& consumer = call.request.consumer;
  const auto after = receipt_in(call.request.after);
  const auto offsets = open_offsets(call);
  Reply<Event> page;
  Cursor start;
  Cursor cursor;
  for (const auto& [shard, offset] : offsets) {
    start[shard] = offset.position();
    // A reader that reads on from its receipts must still follow a seek.
    if (const auto given = after.find(shard);
        given != after.end() &&
        (consumer.empty() || given->second.generation == offset.generation) &&
        event_log::has_reached(node.store, shard, given->second.position())) {
      start[shard] = std::max(start[shard], given->second.position());
    }
    // The receipt covers the gap, so the warning comes until one is acknowledged.
    cursor[shard] = std::max(start[shard], offset.missed_to);
    if (cursor[shard] != start[shard]) page.warnings = {warning_of_missed_events(consumer)};
  }
  page.rows = event_log::read(node.store, call.shards, cursor, call.request.limit,
                              page_bytes_of_content / node.settings().nodes.size());
  Receipt receipt;
  for (const auto& [shard, position] : cursor) {
    if (position != start[shard] || after.contains(shard))
      receipt[shard] = {position.epoch, position.sequence, offsets.at(shard).generation};
  }
  page.cursor = to_cursor(encode(receipt));
  return page;
}

Task<ReplyTo<Acknowledge>> route_ack(const Call<Acknowledge>& call) {
  check_consumer_name(call.request.consumer);
  const MoveOffsets move{call.request.consumer, receipt_in(call.request.receipt)};
  std::vector<Shard> shards;
  for (const auto& [shard, bookmark] : move.receipt) shards.push_back(shard);
  const auto moved = co_await ask_owners(call, move, shards, Unserved::wait);
  ReplyTo<Acknowledge> reply{.rows = {view::Acknowledged{}}};
  for (const auto& part : moved.parts) add_warnings(reply.warnings, part.warnings);
  if (any_says_yes(moved))
    co_await ask_owners(call, ConfirmConsumer{move.consumer}, all_shards(), Unserved::skip);
  co_return reply;
}

ReplyTo<MoveOffsets> serve_move(const Call<MoveOffsets>& call) {
  const auto& [consumer, receipt] = call.request;
  bool known = false;
  bool first = false;
  std::vector<std::string> warnings;
  for (const Shard shard : call.shards) {
    const auto before = value_or_throw(
        event_log::acknowledge(call.node().store, shard, consumer, receipt.at(shard)));
    if (!before) continue;
    known = true;
    if (before->generation == receipt.at(shard).generation) {
      first |= before->provisional;
    } else {
      warnings = {
          "the receipt does not count, since the consumer has been moved by a seek or created "
          "anew, or did not read that page"};
    }
  }
  if (!known) throw no_such_consumer(consumer);
  return {{first}, warnings};
}

ReplyTo<ConfirmConsumer> serve_confirm(const Call<ConfirmConsumer>& call) {
  confirm_here(call, call.request.consumer);
  return {};
}

// One row for each name, from rows for its shards or its nodes.
std::vector<view::Consumer> summed(const std::vector<view::Consumer>& parts) {
  std::map<std::string, view::Consumer> by_name;
  for (const auto& [name, lag, oldest, has_acknowledged, missed] : parts) {
    auto& sum = by_name.try_emplace(name, view::Consumer{.name = name, .has_acknowledged = false})
                    .first->second;
    sum.lag += lag;
    sum.has_acknowledged |= has_acknowledged;
    sum.missed += missed;
    if (oldest)
      sum.oldest_unread_at = std::min(*oldest, sum.oldest_unread_at.value_or(end_of_time));
  }
  std::vector<view::Consumer> rows;
  rows.reserve(by_name.size());
  for (auto& [name, sum] : by_name) rows.push_back(std::move(sum));
  return rows;
}

Task<ReplyTo<ListConsumers>> route_consumers(const Call<ListConsumers>& call) {
  const auto gathered = co_await ask_owners(call, call.request, all_shards(), Unserved::skip);
  std::vector<view::Consumer> rows;
  for (const auto& part : gathered.parts) std::ranges::copy(part.rows, std::back_inserter(rows));
  co_return {summed(rows), warnings_about(call.node(), gathered.missing)};
}

ReplyTo<ListConsumers> serve_consumers(const Call<ListConsumers>& call) {
  const auto& store = call.node().store;
  std::vector<view::Consumer> rows;
  for (const Shard shard : call.shards) {
    for (const auto& [name, offset] : event_log::consumers(store, shard)) {
      const auto lag = event_log::lag(store, shard, offset.position());
      rows.push_back({name, lag.events, lag.oldest, !offset.provisional, offset.missed});
    }
  }
  return {summed(rows)};
}

Task<ReplyTo<RemoveConsumer>> route_remove(const Call<RemoveConsumer>& call) {
  const auto& name = call.request.name;
  check_consumer_name(name);
  const auto erased = co_await ask_owners(call, EraseOffsets{name}, all_shards(), Unserved::wait);
  if (!any_says_yes(erased)) throw no_such_consumer(name);
  co_return call.reply_with({name});
}

ReplyTo<EraseOffsets> serve_erase(const Call<EraseOffsets>& call) {
  const auto& name = call.request.consumer;
  bool removed = false;
  for (const Shard shard : call.shards) {
    if (!call.node().store.disk().get(key_of(shard, Table::consumer, name))) continue;
    Change change{shard};
    change.erase(Table::consumer, name);
    removed |= value_or_throw(call.node().store.write(std::move(change)));
  }
  return call.reply_with(removed);
}

Task<ReplyTo<SeekConsumer>> route_seek(const Call<SeekConsumer>& call) {
  const auto& [name, moment] = call.request;
  check_consumer_name(name);
  const auto time = moment.at.value_or(call.self.now() - moment.ago);
  co_await ask_owners(call, SeekConsumer{name, {time}}, all_shards(), Unserved::wait);
  co_return call.reply_with({name, time});
}

ReplyTo<SeekConsumer> serve_seek(const Call<SeekConsumer>& call) {
  const auto& [name, moment] = call.request;
  for (const Shard shard : call.shards) {
    value_or_throw(event_log::seek(call.node().store, shard, name, moment.at.value()));
  }
  call.node().event_signal.raise();
  return {};
}

using LogChanged = Promise<Result<ReplyTo<AwaitEvents>>>;

Task<> watch_log(const Call<AwaitEvents>& call, const std::string& node, LogChanged changed) {
  const auto served =
      co_await call.self.ask_node(node, Serve{command_of(call.request)}, 2 * call.request.timeout);
  if (!served) co_return;
  if (auto reply = decode<ReplyTo<AwaitEvents>>(served->reply); !reply.rows.empty())
    changed.set(std::move(reply));
}

Task<> watch_logs(const Call<AwaitEvents>& call, LogChanged changed) {
  std::vector<Task<>> watches;
  for (const auto& node : call.node().settings().nodes)
    watches.push_back(watch_log(call, node.name, changed));
  try {
    co_await when_all(call.self, std::move(watches));
    changed.set({});
  } catch (const Failure& failure) {
    changed.set(fail(failure.error()));
  }
}

// Answers as soon as one node's log has changed, or else when all have waited in vain.
Task<ReplyTo<AwaitEvents>> route_await(const Call<AwaitEvents>& call) {
  const LogChanged changed{call.self};
  const auto watching = watch_logs(call, changed);
  co_return value_or_throw(co_await changed.future());
}

Task<ReplyTo<AwaitEvents>> serve_await(const Call<AwaitEvents>& call) {
  const auto& name = call.node().self.name;
  const auto& known = call.request.known;
  const Promise<std::optional<std::uint64_t>> changed{call.self};
  const auto watching = call.node().event_signal.on_change(
      known.contains(name) ? known.at(name) : 0, call.self.setter_of(changed));
  call.self.after(call.request.timeout, [changed] { changed.set({}); });
  const auto version = co_await changed.future();
  co_return version ? call.reply_with({name, *version}) : ReplyTo<AwaitEvents>{};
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
