#include "storage/entry_rows.hpp"

#include "storage/keys.hpp"
#include "util/codec.hpp"

namespace serene::entry_rows {
namespace {

// An encoded Entry starts with its length, which is never zero.
constexpr char reference_mark = '\0';

}  // namespace

std::string reference_to(Position event) {
  return reference_mark + encode(event);
}

std::optional<Entry> read(const Readable& disk, Shard shard, std::string_view name) {
  const auto key = key_of(shard, Table::entry, name);
  auto row = disk.get(key);
  while (row && row->starts_with(reference_mark)) {
    if (const auto event = disk.get(key_of(shard, decode<Position>(row->substr(1)))))
      return decode<Event>(*event).entry;
    // The event may have been dropped since the row was read.
    auto later = disk.get(key);
    if (later == row) throw Failure{ErrorCode::unavailable, "a stored entry has lost its event"};
    row = std::move(later);
  }
  return row ? std::optional{decode<Entry>(*row)} : std::nullopt;
}

std::optional<Event> event_of(const Readable& disk, Shard shard, std::string_view name) {
  const auto row = disk.get(key_of(shard, Table::entry, name));
  if (!row || !row->starts_with(reference_mark)) return std::nullopt;
  const auto event = disk.get(key_of(shard, decode<Position>(row->substr(1))));
  return event ? std::optional{decode<Event>(*event)} : std::nullopt;
}

}  // namespace serene::entry_rows
