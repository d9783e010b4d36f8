#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "storage/store.hpp"

namespace serene {

// How far a consumer has acknowledged one shard's events. It starts as a Position does.
struct ConsumerOffset {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;
  // This shard knows of no acknowledgement by the consumer, in any shard. Its name may be a slip.
  bool provisional = false;
  // Another after each seek, and each time that the consumer is created.
  std::uint32_t generation = 0;
  std::uint64_t missed = 0;  // events that were dropped before it had acknowledged them
  Position missed_to;        // the last of them
  SERENE_RECORD(epoch, sequence, provisional, generation, missed, missed_to)

  Position position() const { return {epoch, sequence}; }
};

// How far a page has taken its reader in one shard. It too starts as a Position does.
struct Bookmark {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;
  std::uint32_t generation = 0;  // of the offset that the reading began at
  SERENE_FIELDS(epoch, sequence, generation)

  Position position() const { return {epoch, sequence}; }
};

}  // namespace serene

// Each shard logs its events in order, and keeps for each named consumer the position of the last
// event it acknowledged. When a private feed is unsubscribed its events are withdrawn: nobody can
// read them, and they are dropped as soon as they are the oldest.
namespace serene::event_log {

// How far a reader has come in each shard.
using Cursor = std::map<Shard, Position>;

// False for a position that may lie in another history than this log's, so that the events before
// it here may never have been read. That happens after a restore, or when a shard was given up.
bool has_reached(const Store& store, Shard shard, Position position);

// The next events after the cursor, oldest first, and the cursor moved past them.
std::vector<Event> read(const Store& store, const std::vector<Shard>& shards, Cursor& cursor,
                        std::size_t limit, std::size_t most_bytes = 8'000'000);

// A consumer's offset. One that is new starts before all that is retained, and is remembered.
Result<ConsumerOffset> open_offset(Store& store, Shard shard, const std::string& consumer);

// Only ever moves an offset forward, and confirms it. A bookmark of another generation does
// nothing. Gives the offset as it was, if there is one.
Result<std::optional<ConsumerOffset>> acknowledge(Store& store, Shard shard,
                                                  const std::string& consumer, Bookmark bookmark);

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

// From the first event that can be read.
Lag lag(const Store& store, Shard shard, Position offset);

// The consumers that have never acknowledged anything. It takes all shards to tell.
using Idle = std::set<std::string>;

// The consumers whose unread events stay when the log is full: not the idle ones, if another has
// acknowledged something.
std::map<std::string, ConsumerOffset> holders(const Store& store, Shard shard, const Idle& idle);

// These drop some events and give true if there were any, so call them until they give false. A
// consumer that loses events by it has them counted as missed.

// The events logged before a time, unless a consumer that is not idle has yet to acknowledge them.
// One that a wrong clock dated after `now` is as old as the next.
Result<bool> trim_expired(Store& store, Shard shard, Time logged_before, const Idle& idle = {},
                          Time now = end_of_time);

// About so many bytes of the oldest events that every holder has acknowledged. If there is no
// consumer, nobody has had the events, and they stay.
Result<bool> trim_acknowledged(Store& store, Shard shard, std::uint64_t bytes,
                               const Idle& idle = {});

}  // namespace serene::event_log
