#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

ControlActor spawn_control(const Nursery& nursery);
ClerkActor spawn_clerk(const Nursery& nursery);

}  // namespace serene
