#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

SubscriptionsActor spawn_subscriptions(const Spawner& spawner);

}  // namespace serene
