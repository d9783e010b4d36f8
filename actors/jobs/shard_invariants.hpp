#pragma once

#include "storage/store.hpp"

namespace serene {

// Reads a whole shard, if costly invariants are on, and stops unless its tables agree.
void check_invariants(const Store& store, Shard shard);

}  // namespace serene
