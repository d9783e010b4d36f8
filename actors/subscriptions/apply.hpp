#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// The feeds that a change would add or remove.
std::set<std::string> feeds_concerned(const Store& store, const SubscriptionChange& change);

// The instructions that make a change, each later than what the store has on its subject.
Instructions instructions_for(const Context& node, Shard shard, const SubscriptionChange& change);

enum class Source : std::uint8_t {
  command,    // they are new
  elsewhere,  // etcd or another copy had them, so their feeds may have been polled before
};

// Puts instructions in the store, and tells the feeds and hosts concerned. It may be repeated.
// Throws Failure.
Task<> apply_to_store(Actor& self, Shard shard, const Instructions& instructions, Source source);

}  // namespace serene
