#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/store.hpp"

namespace serene {

// How far a consumer has acknowledged one shard's events. It starts as a Position does.
struct ConsumerOffset {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;
  // The consumer has never acknowledged anything, in any shard. Its name may be a slip, so it keeps
  // no event beyond the retention.
  bool provisional = false;
  SERENE_RECORD(epoch, sequence, provisional)

  Position position() const { return {epoch, sequence}; }
};

}  // namespace serene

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
Result<ConsumerOffset> open_offset(Store& store, Shard shard, const std::string& consumer);

// Only ever moves an offset forward, and confirms it. Gives the offset as it was, if there is one.
Result<std::optional<ConsumerOffset>> acknowledge(Store& store, Shard shard,
                                                  const std::string& consumer, Position position);

// Notes that the consumer has acknowledged something, perhaps in another shard.
Result<bool> confirm(Store& store, Shard shard, const std::string& consumer);

// Puts the offset just before the first event logged at or after a time.
Result<bool> seek(Store& store, Shard shard, const std::string& consumer, Time time);

std::map<std::string, ConsumerOffset> consumers(const Store& store, Shard shard);

struct Lag {
  std::uint64_t events = 0;
  std::optional<Time> oldest;
  SERENE_FIELDS(events, oldest)
};

Lag lag(const Store& store, Shard shard, Position offset);

// These drop some events and give true if there were any, so call them until they give false.

// The events logged before a time, unless a confirmed consumer has yet to acknowledge them.
Result<bool> trim_expired(Store& store, Shard shard, Time logged_before);

// About so many bytes of the oldest events that every consumer has acknowledged. If there is no
// consumer, nobody has had the events, and they stay.
Result<bool> trim_acknowledged(Store& store, Shard shard, std::uint64_t bytes);

}  // namespace serene::event_log
