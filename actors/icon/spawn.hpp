#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

IconActor spawn_icon(const Nursery& nursery, const std::string& url);
ErrandActor spawn_icon_search(const Nursery& nursery, const std::string& feed_url);

}  // namespace serene
