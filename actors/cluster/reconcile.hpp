#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// Makes an open shard's subscriptions and pauses those of the ledger, which a copy may lag behind.
// If the ledger has yet to hear of the shard, it is first given the shard's own.
void reconcile_with_etcd(Actor& self, Shard shard, bool in_etcd, const Then<Nothing>& then);

}  // namespace serene
