#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// Makes an open shard's subscriptions and pauses match etcd's, since the copy may have lagged. If
// etcd has no records of the shard yet (`in_etcd` is false), it gets them from the store.
void reconcile_with_etcd(Actor& self, Shard shard, bool in_etcd, const Then<Nothing>& then);

}  // namespace serene
