#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

PeersActor spawn_peers(const Spawner& spawner);
ClusterActor spawn_cluster(const Spawner& spawner);
ReplicatorActor spawn_replicator(const Spawner& spawner);
StandbyActor spawn_standby(const Spawner& spawner);

}  // namespace serene
