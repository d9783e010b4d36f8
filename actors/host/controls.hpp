#pragma once

#include "model/host_controls.hpp"
#include "model/settings.hpp"
#include "storage/store.hpp"

// Operators' pauses and gaps as the store holds them.
namespace serene {

HostControls load_controls(const Store& store, const std::string& host);
void save_controls(Change& change, const std::string& host, const HostControls& controls);

ControlsByHost controls_in(const Store& store, Shard shard);

// Each under the host that its name now counts as. They thus survive an edit
// of the host groups, and the strictest among a group's names holds.
ControlsByHost by_host(const ControlsByHost& controls, const Settings& settings);

// Makes the shard's controls those of `controls` that belong in it.
Result<bool> replace_controls(Store& store, Shard shard, const ControlsByHost& controls);

}  // namespace serene
