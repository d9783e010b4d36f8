#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

SchedulerActor spawn_scheduler(const Spawner& spawner);
JanitorActor spawn_janitor(const Spawner& spawner);

}  // namespace serene
