#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// The part of a change that is not so already.
SubscriptionChange what_is_new(const Store& store, SubscriptionChange change);

// Makes a change in the store, and tells the feeds and hosts concerned. It may be repeated.
void apply_to_store(Actor& self, Shard shard, const SubscriptionChange& change,
                    const Then<Nothing>& then);

// Remembers to drop the tombstones of these feeds later. Throws Failure if the store refuses.
void note_tombstones(Context& node, Shard shard, const std::vector<Url>& feeds);

// Some of the removed feeds whose tombstones in etcd are no longer needed.
std::vector<std::string> expired_tombstones(const Store& store, Shard shard, Time now);

}  // namespace serene
