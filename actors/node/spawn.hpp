#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

RegistryActor spawn_registry(const Spawner& spawner);
RpcServerActor spawn_rpc_server(const Spawner& spawner);
TimerActor spawn_supervisor(const Spawner& spawner);

}  // namespace serene
