#include "storage/event_log.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace serene::event_log {
namespace {

constexpr std::size_t most_bytes_read = 8'000'000;
constexpr std::size_t most_trimmed = 2'000;

// The start of an Event, to save decoding the rest.
struct Logged {
  Time at;
  SERENE_FIELDS(at)
};

using VisitEvent = std::function<bool(Position, Time at, std::string_view bytes)>;

void scan_after(const Store& store, Shard shard, Position position, const VisitEvent& visit) {
  const auto head = store.head(shard);
  const auto at_end = position.epoch == head.version.epoch && position.sequence >= head.last_event;
  if (at_end || head.event_bytes == 0) return;
  store.scan(
      key_of(shard, Table::event),
      [&](std::string_view key, std::string_view bytes) {
        return visit(position_in(key), decode<Logged>(bytes).at, bytes);
      },
      key_of(shard, std::max(position, head.trimmed_to)));
}

Result<bool> save_offset(Store& store, Shard shard, const std::string& consumer,
                         const ConsumerOffset& offset) {
  Change change{shard};
  change.put(Table::consumer, consumer, offset);
  return store.write(std::move(change));
}

ConsumerOffset moved_to(ConsumerOffset offset, Position position) {
  offset.epoch = position.epoch;
  offset.sequence = position.sequence;
  return offset;
}

struct Placed {
  Position position;
  Time at;
};

std::optional<Placed> first_after(const Store& store, Shard shard, Position offset) {
  std::optional<Placed> first;
  scan_after(store, shard, offset, [&](Position position, Time at, auto /*bytes*/) {
    first = {position, at};
    return false;
  });
  return first;
}

// The last event of `known`'s epoch that was logged before a time, as `known` was. Within an epoch,
// sequence numbers have no gaps and times rise, so it is found by halving.
Position last_before(const Store& store, Shard shard, Position known, Time time) {
  for (auto beyond = store.head(shard).last_event + 1; beyond - known.sequence > 1;) {
    const Position middle{known.epoch, std::midpoint(known.sequence, beyond)};
    const auto event = store.disk().get(key_of(shard, middle));
    (event && decode<Logged>(*event).at < time ? known.sequence : beyond) = middle.sequence;
  }
  return known;
}

// Drops the oldest events for as long as `may_go` agrees. It is told the bytes dropped so far.
Result<bool> trim(Store& store, Shard shard,
                  const std::function<bool(Position, Time at, std::uint64_t dropped)>& may_go) {
  Change change{shard};
  Change::Trim trim;
  scan_after(store, shard, {}, [&](Position position, Time at, std::string_view bytes) {
    if (!may_go(position, at, trim.bytes)) return false;
    change.erase_key(key_of(shard, position));
    trim.up_to = position;
    trim.bytes += bytes.size();
    if (const auto event = decode<Event>(bytes); event.entry) {
      trim.entries.push_back(
          {position, {Operation::Kind::put, change.entry_row_of(event), encode(*event.entry)}});
    }
    return change.batch.size() < most_trimmed && trim.bytes < most_bytes_read;
  });
  if (change.batch.empty()) return false;
  change.trim = std::move(trim);
  return store.write(std::move(change));
}

}  // namespace

bool has_reached(const Store& store, Shard shard, Position position) {
  const auto head = store.head(shard);
  return position <= Position{head.version.epoch, head.last_event};
}

std::vector<Event> read(const Store& store, const std::vector<Shard>& shards, Cursor& cursor,
                        std::size_t limit) {
  const auto start_of = [&](Shard shard) {
    return cursor.contains(shard) ? cursor[shard] : Position{};
  };
  // A merge by time: take from the shard whose next event is oldest, until another's is older.
  using Next = std::pair<Time, Shard>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> oldest;
  for (const Shard shard : shards) {
    if (const auto at = lag(store, shard, start_of(shard)).oldest) oldest.emplace(*at, shard);
  }
  std::vector<Event> events;
  std::size_t size = 0;
  const auto full = [&] { return events.size() >= limit || size >= most_bytes_read; };
  while (!oldest.empty() && !full()) {
    const Shard shard = oldest.top().second;
    oldest.pop();
    scan_after(store, shard, start_of(shard), [&](Position position, Time at, auto bytes) {
      if (!oldest.empty() && at > oldest.top().first) {
        oldest.emplace(at, shard);
        return false;
      }
      events.push_back(decode<Event>(bytes));
      size += bytes.size();
      cursor[shard] = position;
      return !full();
    });
  }
  return events;
}

Result<ConsumerOffset> open_offset(Store& store, Shard shard, const std::string& consumer) {
  if (auto offset = store.read<ConsumerOffset>(shard, Table::consumer, consumer)) return *offset;
  ConsumerOffset fresh{.provisional = true};
  return save_offset(store, shard, consumer, fresh).map([&](bool) { return fresh; });
}

Result<std::optional<ConsumerOffset>> acknowledge(Store& store, Shard shard,
                                                  const std::string& consumer, Position position) {
  auto before = store.read<ConsumerOffset>(shard, Table::consumer, consumer);
  if (!before || position <= before->position() || !has_reached(store, shard, position))
    return before;
  auto offset = moved_to(*before, position);
  offset.provisional = false;
  return save_offset(store, shard, consumer, offset).map([&](bool) { return before; });
}

Result<bool> confirm(Store& store, Shard shard, const std::string& consumer) {
  // The worker for this shard's partition may not have started yet.
  auto offset = store.read<ConsumerOffset>(shard, Table::consumer, consumer)
                    .value_or(ConsumerOffset{.provisional = true});
  if (!std::exchange(offset.provisional, false)) return false;
  return save_offset(store, shard, consumer, offset);
}

Result<bool> seek(Store& store, Shard shard, const std::string& consumer, Time time) {
  Position position;
  for (auto next = first_after(store, shard, {}); next && next->at < time;
       next = first_after(store, shard, position)) {
    position = last_before(store, shard, next->position, time);
  }
  const auto before = store.read<ConsumerOffset>(shard, Table::consumer, consumer);
  return save_offset(store, shard, consumer,
                     moved_to(before.value_or(ConsumerOffset{.provisional = true}), position));
}

std::map<std::string, ConsumerOffset> consumers(const Store& store, Shard shard) {
  std::map<std::string, ConsumerOffset> offsets;
  store.scan(key_of(shard, Table::consumer), [&](std::string_view key, std::string_view value) {
    offsets.emplace(name_in(key), decode<ConsumerOffset>(value));
    return true;
  });
  return offsets;
}

Lag lag(const Store& store, Shard shard, Position offset) {
  const auto next = first_after(store, shard, offset);
  if (!next) return {};
  return {store.head(shard).last_event - next->position.sequence + 1, next->at};
}

Result<bool> trim_expired(Store& store, Shard shard, Time logged_before) {
  const auto offsets = consumers(store, shard);
  return trim(store, shard, [&](Position position, Time at, std::uint64_t /*dropped*/) {
    return at < logged_before && std::ranges::all_of(
                                     offsets,
                                     [&](const auto& consumer) {
                                       return consumer.second.provisional ||
                                              consumer.second.position() >= position;
                                     });
  });
}

Result<bool> trim_acknowledged(Store& store, Shard shard, std::uint64_t bytes) {
  const auto offsets = consumers(store, shard);
  return trim(store, shard, [&](Position position, Time /*at*/, std::uint64_t dropped) {
    return dropped < bytes && !offsets.empty() &&
           std::ranges::all_of(
               offsets,
               [&](const auto& consumer) { return consumer.second.position() >= position; });
  });
}

}  // namespace serene::event_log
