#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

PageActor spawn_page(const Spawner& spawner, const std::string& url);
JobActor spawn_image_lookup(const Spawner& spawner, const std::string& name);

IconActor spawn_icon(const Spawner& spawner, const std::string& url);
JobActor spawn_icon_search(const Spawner& spawner, const std::string& feed_url);

}  // namespace serene
