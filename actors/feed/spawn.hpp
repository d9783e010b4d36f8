#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

FeedActor spawn_feed(const Nursery& nursery, const std::string& url);

}  // namespace serene
