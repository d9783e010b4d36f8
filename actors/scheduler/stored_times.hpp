#pragma once

#include <functional>

#include "storage/store.hpp"

namespace serene {

// Adds to the change whatever puts `moved(time)` in place of each time in its shard that was read
// off a node's clock. Events, and the dates that publishers gave, stay as they are.
void move_stored_times(const Store& store, Change& change, const std::function<Time(Time)>& moved);

}  // namespace serene
