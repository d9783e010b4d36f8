#pragma once

#include "actors/runtime/context.hpp"

// Waits are stored as the times at which they end, so they would grow or shrink whenever a clock is
// set. Each shard therefore notes what time it last saw. If that shows that the clock has been set
// since, all its stored times move along, so that no wait is cut short or outlasts its length.
namespace serene {

// A smaller one is not told from the usual differences between clocks.
constexpr Duration smallest_clock_jump = 10s;

constexpr bool is_clock_jump(Duration by) {
  return std::chrono::abs(by) >= smallest_clock_jump;
}
constexpr Duration between_time_notes = 1min;

// For a shard that has just been opened, before anything else reads or writes it.
Result<Nothing> align_with_clock(Context& node, Shard shard);

// For a shard that has changed. A wait may grow by the time between its write and this note.
void note_the_time(Context& node, Shard shard);

// By any shard on the disk. A clock that is earlier than this is wrong, or was wrong then.
Time latest_time_seen(const Store& store);

// The shard's events from before this time are past their retention.
Time retained_from(const Context& node, Shard shard);

}  // namespace serene
