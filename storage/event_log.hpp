#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/store.hpp"

// Each shard logs its events in order, and keeps for each named consumer the position of the last
// event it acknowledged.
namespace serene::event_log {

// How far a reader has come in each shard.
using Cursor = std::map<Shard, Position>;

// False for a position that this store has never reached, as after a restore with the clock set
// back.
bool has_reached(const Store& store, Shard shard, Position position);

// The next events after the cursor, oldest first, and the cursor moved past them.
std::vector<Event> read(const Store& store, const std::vector<Shard>& shards, Cursor& cursor,
                        std::size_t limit);

// A consumer's offset. One that is new starts before all that is retained, and is remembered.
Result<Position> open_offset(Store& store, Shard shard, const std::string& consumer);

// Only ever moves an offset forward. Gives false for an unknown consumer.
Result<bool> acknowledge(Store& store, Shard shard, const std::string& consumer, Position position);

// Puts the offset just before the first event logged at or after a time.
Result<bool> seek(Store& store, Shard shard, const std::string& consumer, Time time);

std::map<std::string, Position> consumers(const Store& store, Shard shard);

struct Lag {
  std::uint64_t events = 0;
  std::optional<Time> oldest;
  SERENE_FIELDS(events, oldest)
};

Lag lag(const Store& store, Shard shard, Position offset);

// Drops some of the events that were logged before a time and that no consumer still needs. Gives
// true if it dropped any, so call it until it gives false.
Result<bool> trim(Store& store, Shard shard, Time logged_before);

}  // namespace serene::event_log
