#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

FeedActor spawn_feed(const Spawner& spawner, const std::string& url);

}  // namespace serene
