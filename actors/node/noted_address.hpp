#pragma once

#include <optional>

#include "model/settings.hpp"
#include "util/handles.hpp"

// A node that was given no `address` takes any free port, and notes it in its data folder for the
// commands. So the nodes of different folders never want the same port.
namespace serene {

// The note counts for as long as the descriptor is open, so no crash leaves a wrong one.
Descriptor note_address(const NodeSettings& node, const Endpoint& address);

// Nothing if the node has no address, and is not running.
std::optional<Endpoint> address_of(const NodeSettings& node);

}  // namespace serene
