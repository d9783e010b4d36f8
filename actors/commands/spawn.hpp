#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

CommandRouterActor spawn_command_router(const Spawner& spawner);
CommandExecutorActor spawn_command_executor(const Spawner& spawner);

}  // namespace serene
