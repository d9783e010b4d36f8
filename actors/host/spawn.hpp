#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// No request to the host starts before `quiet_until`.
HostActor spawn_host(const Spawner& spawner, const std::string& host, Time quiet_until);

}  // namespace serene
