#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

RegistryActor spawn_registry(const Nursery& nursery);
DoorActor spawn_door(const Nursery& nursery);
QuietActor spawn_supervisor(const Nursery& nursery);

}  // namespace serene
