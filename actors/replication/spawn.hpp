#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

ReplicatorActor spawn_replicator(const Spawner& spawner);
StandbyActor spawn_standby(const Spawner& spawner);
CarrierActor spawn_carrier(const Spawner& spawner);

}  // namespace serene
