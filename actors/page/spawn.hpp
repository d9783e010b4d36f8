#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

PageActor spawn_page(const Nursery& nursery, const std::string& url);
ErrandActor spawn_wish(const Nursery& nursery, const std::string& name);

}  // namespace serene
