#include "storage/event_log.hpp"

#include <algorithm>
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

Result<bool> move_offset(Store& store, Shard shard, const std::string& consumer, Position offset) {
  Change change{shard};
  change.put(Table::consumer, consumer, offset);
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

Result<Position> open_offset(Store& store, Shard shard, const std::string& consumer) {
  if (const auto offset = store.read<Position>(shard, Table::consumer, consumer)) return *offset;
  return move_offset(store, shard, consumer, {}).map([](bool) { return Position{}; });
}

Result<bool> acknowledge(Store& store, Shard shard, const std::string& consumer,
                         Position position) {
  const auto offset = store.read<Position>(shard, Table::consumer, consumer);
  if (!offset) return false;
  // A receipt from beyond the log, as after a restore, must not skip the events still to come.
  const auto head = store.head(shard);
  if (position <= *offset || position > Position{head.version.epoch, head.last_event}) return true;
  return move_offset(store, shard, consumer, position);
}

Result<bool> seek(Store& store, Shard shard, const std::string& consumer, Time time) {
  Position offset;
  scan_after(store, shard, {}, [&](Position position, Time at, auto /*bytes*/) {
    if (at < time) offset = position;
    return at < time;
  });
  return move_offset(store, shard, consumer, offset);
}

std::map<std::string, Position> consumers(const Store& store, Shard shard) {
  std::map<std::string, Position> offsets;
  store.scan(key_of(shard, Table::consumer), [&](std::string_view key, std::string_view value) {
    offsets.emplace(name_in(key), decode<Position>(value));
    return true;
  });
  return offsets;
}

Lag lag(const Store& store, Shard shard, Position offset) {
  std::optional<std::pair<Position, Time>> next;
  scan_after(store, shard, offset, [&](Position position, Time at, auto /*bytes*/) {
    next = {position, at};
    return false;
  });
  if (!next) return {};
  return {store.head(shard).last_event - next->first.sequence + 1, next->second};
}

Result<bool> trim(Store& store, Shard shard, Time logged_before) {
  const auto offsets = consumers(store, shard);
  Change change{shard};
  Change::Trim trim;
  scan_after(store, shard, {}, [&](Position position, Time at, std::string_view bytes) {
    const auto unread = [&](const auto& consumer) { return consumer.second < position; };
    if (at >= logged_before || std::ranges::any_of(offsets, unread)) return false;
    change.erase_key(key_of(shard, position));
    trim = {position, trim.bytes + bytes.size()};
    return change.batch.size() < most_trimmed;
  });
  if (change.batch.empty()) return false;
  change.trim = trim;
  return store.write(std::move(change));
}

}  // namespace serene::event_log
