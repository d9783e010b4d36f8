#pragma once

#include "storage/store.hpp"

// Moves each time in a shard that was read off a node's clock. Events, and the dates that
// publishers gave, stay as they are.
namespace serene {

struct ClockJump {
  // If the jump only undoes an earlier one, then what was stored before that is right as it is.
  struct WrongSpell {
    Time right_until;
    Time from;  // these two by the wrong clock
    Time to;
  };

  Duration by{};
  std::optional<WrongSpell> undoes;
};

// Adds to the change all that must move in one step: the jobs, and every wait owed to a publisher.
void move_stored_times(const Store& store, Change& change, const ClockJump& jump);

// Icons, previews and captures are too large for one write.
Result<Nothing> move_bulky_times(Store& store, Shard shard, const ClockJump& jump);

}  // namespace serene
