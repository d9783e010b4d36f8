#pragma once

#include <map>
#include <string>

#include "base/settings.hpp"
#include "storage/store.hpp"

// Operators' pauses as the store holds them.
namespace serene {

using Pauses = std::map<std::string, Time>;

Pauses pauses_of(const Store& store, Shard shard);

// Those still in force, each under the host that its name now counts as. A pause thus survives an
// edit of the host groups.
Pauses by_host(const Pauses& pauses, const Settings& settings, Time now);

// Makes the shard's pauses those of `pauses` that belong in it.
Result<bool> replace_pauses(Store& store, Shard shard, const Pauses& pauses);

}  // namespace serene
