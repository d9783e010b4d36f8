#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

PeersActor spawn_peers(const Spawner& spawner);
ClusterActor spawn_cluster(const Spawner& spawner);
LeaseActor spawn_lease(const Spawner& spawner);

}  // namespace serene
