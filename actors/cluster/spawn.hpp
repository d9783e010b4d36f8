#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

LinksActor spawn_links(const Nursery& nursery);
ClusterActor spawn_cluster(const Nursery& nursery);
ReplicatorActor spawn_replicator(const Nursery& nursery);
StandbyActor spawn_standby(const Nursery& nursery);

}  // namespace serene
