#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

SignerActor spawn_signer(const Spawner& spawner);

}  // namespace serene
