#include "storage/event_log.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <queue>

#include "model/private_name.hpp"

namespace serene::event_log {
namespace {

constexpr std::size_t most_trimmed = 2'000;
constexpr std::size_t most_bytes_trimmed = 8'000'000;

using Offsets = std::map<std::string, ConsumerOffset>;

// An Event without its entry, to save decoding that.
struct Outline {
  Time at;
  Event::Type type = Event::Type::new_entry;
  std::string feed_url;
  std::optional<Nothing> entry;
  std::string entry_key;
  std::string url;
  std::string media_type;
  FeedStatus status = FeedStatus::active;
  bool backfill = false;
  std::string feed;
  std::vector<std::string> changed;
  std::string cause;
  std::optional<Time> carried_at;
  SERENE_FIELDS(at, type, feed_url, entry, entry_key, url, media_type, status, backfill, feed,
                changed, cause, carried_at)

  // When it came into this log, which is the time that rises from one event to the next.
  Time logged_at() const { return std::max(at, carried_at.value_or(at)); }
};

struct Placed {
  Position position;
  Time at;  // when it was logged
  bool withdrawn = false;
};

// Reads each private feed's record once, however many of its events a scan passes.
class Withdrawals {
 public:
  Withdrawals(const Store& store, Shard shard) : store_{store}, shard_{shard} {}

  bool cover(Position position, const std::string& feed_url) {
    if (feed_url.find(private_path) == std::string::npos) return false;
    const auto [known, is_new] = readable_after_.try_emplace(feed_url, Position{});
    if (is_new && Url::parse(feed_url).map(is_private_name).value_or(false)) {
      const auto feed = store_.read<FeedRecord>(shard_, Table::feed, feed_url);
      known->second = feed ? std::optional{feed->subscribed_after} : std::nullopt;
    }
    return !known->second || position <= *known->second;
  }

 private:
  const Store& store_;
  Shard shard_;
  std::map<std::string, std::optional<Position>> readable_after_;
};

using VisitEvent = std::function<bool(const Placed&, std::string_view bytes)>;

void scan_after(const Store& store, Shard shard, Position position, const VisitEvent& visit) {
  const auto head = store.head(shard);
  const auto at_end = position.epoch == head.version.epoch && position.sequence >= head.last_event;
  if (at_end || head.event_bytes == 0) return;
  Withdrawals withdrawals{store, shard};
  store.scan(
      key_of(shard, Table::event),
      [&](std::string_view key, std::string_view bytes) {
        const auto event = decode<Outline>(bytes);
        const auto place = position_in(key);
        return visit({place, event.logged_at(), withdrawals.cover(place, event.feed_url)}, bytes);
      },
      key_of(shard, std::max(position, head.trimmed_to)));
}

ConsumerOffset offset_in(std::string_view bytes) {
  auto offset = decode<ConsumerOffset>(bytes);
  // A record of 0.1.0 is only a position, which tells whether it has ever moved.
  offset.provisional |= bytes == encode(Position{});
  return offset;
}

// From the shard's version, which never repeats. It is short, since a receipt has one for each
// shard and must fit in a URL.
std::uint32_t new_generation(const Store& store, Shard shard) {
  return 1 + stable_hash(encode(store.head(shard).version)) % ((1U << 28) - 1);
}

ConsumerOffset new_offset(const Store& store, Shard shard) {
  return {.provisional = true, .generation = new_generation(store, shard)};
}

// Stores what `edit` makes of an offset, unless that is nothing. The janitor writes offsets too,
// so it starts again if another write has come between.
Result<bool> edit_offset(
    Store& store, Shard shard, const std::string& consumer,
    const std::function<std::optional<ConsumerOffset>(std::optional<ConsumerOffset>)>& edit) {
  const auto key = key_of(shard, Table::consumer, consumer);
  while (true) {
    const auto stored = store.disk().get(key);
    const auto edited = edit(stored ? std::optional{offset_in(*stored)} : std::nullopt);
    if (!edited) return false;
    Change change{shard};
    change.put(Table::consumer, consumer, *edited);
    change.guard = {key, stored};
    if (auto written = store.write(std::move(change)); !written || *written) return written;
  }
}

ConsumerOffset moved_to(ConsumerOffset offset, Position position) {
  offset.epoch = position.epoch;
  offset.sequence = position.sequence;
  return offset;
}

std::optional<Placed> first_after(const Store& store, Shard shard, Position offset) {
  std::optional<Placed> first;
  scan_after(store, shard, offset, [&](const Placed& event, auto /*bytes*/) {
    first = event;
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
    const bool earlier = event && decode<Outline>(*event).logged_at() < time;
    (earlier ? known.sequence : beyond) = middle.sequence;
  }
  return known;
}

Offsets without(Offsets offsets, const Idle& idle) {
  // One may have acknowledged something since it was found idle.
  std::erase_if(offsets, [&](const auto& each) {
    return each.second.provisional && idle.contains(each.first);
  });
  return offsets;
}

bool all_have_passed(const Offsets& offsets, Position position) {
  return std::ranges::all_of(offsets,
                             [&](const auto& each) { return each.second.position() >= position; });
}

Result<bool> count_missed(Store& store, Shard shard, const std::string& consumer,
                          const std::vector<Position>& dropped) {
  return edit_offset(store, shard, consumer, [&](auto offset) -> std::optional<ConsumerOffset> {
    if (!offset) return std::nullopt;
    const auto unread =
        std::ranges::upper_bound(dropped, std::max(offset->position(), offset->missed_to));
    if (unread == dropped.end()) return std::nullopt;
    if (offset->missed == 0)
      spdlog::warn("events_missed consumer={} shard={}", in_quotes(consumer), shard);
    offset->missed += dropped.end() - unread;
    offset->missed_to = dropped.back();
    return offset;
  });
}

// Drops the oldest events for as long as `may_go` agrees. It is told the bytes dropped so far.
Result<bool> trim(Store& store, Shard shard,
                  const std::function<bool(const Placed&, std::uint64_t dropped)>& may_go) {
  Change change{shard};
  Change::Trim trim;
  std::vector<Position> readable;
  scan_after(store, shard, {}, [&](const Placed& placed, std::string_view bytes) {
    if (!placed.withdrawn && !may_go(placed, trim.bytes)) return false;
    const auto position = placed.position;
    if (!placed.withdrawn) readable.push_back(position);
    change.erase_key(key_of(shard, position));
    trim.up_to = position;
    trim.bytes += bytes.size();
    if (const auto event = decode<Event>(bytes); event.entry) {
      trim.entries.push_back(
          {position, {Operation::Kind::put, change.entry_row_of(event), encode(*event.entry)}});
    }
    return change.batch.size() < most_trimmed && trim.bytes < most_bytes_trimmed;
  });
  if (change.batch.empty()) return false;
  for (const auto& [name, offset] : consumers(store, shard)) {
    if (auto counted = count_missed(store, shard, name, readable); !counted) return counted;
  }
  change.trim = std::move(trim);
  return store.write(std::move(change));
}

}  // namespace

bool has_reached(const Store& store, Shard shard, Position position) {
  const auto head = store.head(shard);
  if (position > Position{head.version.epoch, head.last_event}) return false;
  if (position.epoch == head.version.epoch || position.epoch == head.trimmed_to.epoch ||
      position <= head.trimmed_to || !store.identity().clustered) {
    return true;
  }
  // The epoch may have been that of an owner that had none of these events.
  const auto first = first_after(store, shard, {position.epoch, 0});
  return first && first->position.epoch == position.epoch;
}

std::vector<Event> read(const Store& store, const std::vector<Shard>& shards, Cursor& cursor,
                        std::size_t limit, std::size_t most_bytes) {
  const auto start_of = [&](Shard shard) {
    return cursor.contains(shard) ? cursor[shard] : Position{};
  };
  // A merge by time: take from the shard whose next event is oldest, until another's is older.
  using Next = std::pair<Time, Shard>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> oldest;
  for (const Shard shard : shards) {
    if (const auto next = first_after(store, shard, start_of(shard)))
      oldest.emplace(next->at, shard);
  }
  std::vector<Event> events;
  std::size_t size = 0;
  const auto full = [&] { return events.size() >= limit || size >= most_bytes; };
  while (!oldest.empty() && !full()) {
    const Shard shard = oldest.top().second;
    oldest.pop();
    scan_after(store, shard, start_of(shard), [&](const Placed& event, auto bytes) {
      if (!oldest.empty() && event.at > oldest.top().first) {
        oldest.emplace(event.at, shard);
        return false;
      }
      cursor[shard] = event.position;
      if (event.withdrawn) return true;
      events.push_back(decode<Event>(bytes));
      size += bytes.size();
      return !full();
    });
  }
  return events;
}

Result<ConsumerOffset> open_offset(Store& store, Shard shard, const std::string& consumer) {
  ConsumerOffset opened;
  const auto create = [&](const std::optional<ConsumerOffset>& stored) {
    opened = stored ? *stored : new_offset(store, shard);
    return stored ? std::nullopt : std::optional{opened};
  };
  return edit_offset(store, shard, consumer, create).map([&](bool) { return opened; });
}

Result<std::optional<ConsumerOffset>> acknowledge(Store& store, Shard shard,
                                                  const std::string& consumer, Bookmark bookmark) {
  std::optional<ConsumerOffset> before;
  const auto position = bookmark.position();
  const auto advance = [&](std::optional<ConsumerOffset> offset) -> std::optional<ConsumerOffset> {
    before = offset;
    if (!offset || offset->generation != bookmark.generation || position <= offset->position() ||
        !has_reached(store, shard, position)) {
      return std::nullopt;
    }
    offset->provisional = false;
    return moved_to(*offset, position);
  };
  return edit_offset(store, shard, consumer, advance).map([&](bool) { return before; });
}

Result<bool> confirm(Store& store, Shard shard, const std::string& consumer) {
  return edit_offset(store, shard, consumer, [&](const auto& stored) {
    // The worker for this shard's partition may not have started yet.
    auto offset = stored.value_or(new_offset(store, shard));
    return std::exchange(offset.provisional, false) ? std::optional{offset} : std::nullopt;
  });
}

Result<bool> seek(Store& store, Shard shard, const std::string& consumer, Time time) {
  Position position;
  for (auto next = first_after(store, shard, {}); next && next->at < time;
       next = first_after(store, shard, position)) {
    position = last_before(store, shard, next->position, time);
  }
  return edit_offset(store, shard, consumer, [&](const auto& stored) {
    auto offset = moved_to(stored.value_or(new_offset(store, shard)), position);
    offset.generation = new_generation(store, shard);
    offset.missed = 0;
    offset.missed_to = {};
    return offset;
  });
}

Offsets consumers(const Store& store, Shard shard) {
  Offsets offsets;
  store.scan(key_of(shard, Table::consumer), [&](std::string_view key, std::string_view value) {
    offsets.emplace(name_in(key), offset_in(value));
    return true;
  });
  return offsets;
}

Lag lag(const Store& store, Shard shard, Position offset) {
  std::optional<Placed> next;
  scan_after(store, shard, offset, [&](const Placed& event, auto /*bytes*/) {
    if (!event.withdrawn) next = event;
    return !next;
  });
  if (!next) return {};
  return {store.head(shard).last_event - next->position.sequence + 1, next->at};
}

Offsets holders(const Store& store, Shard shard, const Idle& idle) {
  auto offsets = consumers(store, shard);
  if (std::ranges::all_of(offsets, [](const auto& each) { return each.second.provisional; }))
    return offsets;
  return without(std::move(offsets), idle);
}

Result<bool> trim_expired(Store& store, Shard shard, Time logged_before, const Idle& idle,
                          Time now) {
  const auto offsets = without(consumers(store, shard), idle);
  std::optional<Placed> dated;  // the first event from the one in hand on whose time can be right
  return trim(store, shard, [&](const Placed& event, std::uint64_t /*dropped*/) {
    if (event.at <= now) {
      dated = event;
    } else if (!dated || dated->position < event.position) {
      scan_after(store, shard, event.position, [&](const Placed& later, auto /*bytes*/) {
        dated = later;
        return later.at > now;
      });
    }
    return dated && dated->position >= event.position && dated->at < logged_before &&
           all_have_passed(offsets, event.position);
  });
}

Result<bool> trim_acknowledged(Store& store, Shard shard, std::uint64_t bytes, const Idle& idle) {
  const auto offsets = holders(store, shard, idle);
  return trim(store, shard, [&](const Placed& event, std::uint64_t dropped) {
    return dropped < bytes && !offsets.empty() && all_have_passed(offsets, event.position);
  });
}

}  // namespace serene::event_log
