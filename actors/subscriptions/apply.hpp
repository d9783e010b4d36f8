#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// The part of a change that is not so already.
SubscriptionChange what_is_new(const Store& store, SubscriptionChange change);

// The instructions that make a change, each later than what the store has on its subject.
Instructions instructions_for(const Context& node, Shard shard, const SubscriptionChange& change);

enum class Source : std::uint8_t {
  command,    // they are new
  elsewhere,  // etcd or another copy had them, so their feeds may have been polled before
};

// Puts instructions in the store, and tells the feeds and hosts concerned. It may be repeated.
void apply_to_store(Actor& self, Shard shard, const Instructions& instructions, Source source,
                    const Then<Nothing>& then);

}  // namespace serene
