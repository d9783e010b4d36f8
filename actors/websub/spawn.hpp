#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

HubLeaseActor spawn_hub_lease(const Spawner& spawner, const std::string& token);

}  // namespace serene
