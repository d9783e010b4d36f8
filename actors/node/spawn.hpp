#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

RegistryActor spawn_registry(const Spawner& spawner);
RpcServerActor spawn_rpc_server(const Spawner& spawner);
SupervisorActor spawn_supervisor(const Spawner& spawner);

}  // namespace serene
