#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

SchedulerActor spawn_scheduler(const Nursery& nursery);
QuietActor spawn_janitor(const Nursery& nursery);

}  // namespace serene
