#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

SignerActor spawn_signer(const Nursery& nursery);

}  // namespace serene
