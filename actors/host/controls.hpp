#pragma once

#include "model/host_controls.hpp"
#include "model/settings.hpp"
#include "storage/store.hpp"

// Operators' pauses and gaps as the store holds them.
namespace serene {

// The name that stands for all the hosts of a shard, and lies in it.
const std::string& all_hosts_of(Shard shard);

HostControls load_controls(const Store& store, const std::string& host);
// With the pause of all hosts too.
HostControls controls_in_force(const Store& store, const std::string& host);
void save_controls(Change& change, const std::string& host, const HostControls& controls);

// Completes "It is paused because". Empty if it is not paused.
std::string reason_for_pause(const Store& store, const std::string& host, const HostRecord& record,
                             Time now);

ControlsByHost controls_in(const Store& store, Shard shard);

// Each under the host that its name now counts as. They thus survive an edit
// of the host groups, and the strictest among a group's names holds.
ControlsByHost by_host(const ControlsByHost& controls, const Settings& settings);

// Makes the shard's controls those of `controls` that belong in it.
Result<bool> replace_controls(Store& store, Shard shard, const ControlsByHost& controls);

}  // namespace serene
