#pragma once

#include <span>
#include <string>

#include "actors/runtime/context.hpp"

namespace serene::simulation {

// What must hold between the nodes, which neither one of them nor the auditor can see. These throw
// Failure.

using Nodes = std::span<const Context* const>;

// At most one node may start work for a shard.
void check_one_owner(Nodes nodes);
// Copies of a shard at one version are equal.
void check_copies(Nodes nodes);
// No row of the node's store holds the text.
void check_not_stored(const Context& node, const std::string& secret);

}  // namespace serene::simulation
