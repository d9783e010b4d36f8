#pragma once

#include "model/subscription.hpp"

// What an import knew of a feed, in the form in which it travels with the subscription: compressed,
// since etcd has little room, and sealed for a private feed, whose GUIDs may hold its key.
namespace serene {

// Gives "" if nothing was known. Throws Failure if it is too much for etcd.
std::string packed(const PriorState& prior, const Url& feed, const Settings& settings);

Result<PriorState> unpacked(const std::string& prior, const Url& feed, const Settings& settings);

}  // namespace serene
