#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

RobotsActor spawn_robots(const Spawner& spawner);

}  // namespace serene
