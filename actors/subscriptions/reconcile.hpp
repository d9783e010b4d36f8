#pragma once

#include "actors/subscriptions/etcd_records.hpp"
#include "storage/store.hpp"

// How a shard's subscriptions and controls in the store and in etcd are made to agree.
namespace serene {

enum class Reconciliation : std::uint8_t {
  catch_up,  // the store takes what has changed in etcd since it last looked
  merge,     // they have no known past in common, so each takes what it lacks
  refill,    // etcd has gone back in time, and takes what the store has
};

Reconciliation reconciliation_for(const std::optional<EtcdProgress>& stored,
                                  const etcd_records::Fence& fence, std::int64_t fence_revision);

struct Corrections {
  SubscriptionChange in_store;
  SubscriptionChange in_etcd;
};

// To catch up, `feeds` need hold only those that have changed. A feed leaves the store only for a
// tombstone, and never because etcd lacks it.
Corrections corrections_for(Reconciliation how, const Store& store, Shard shard,
                            const etcd_records::Feeds& feeds, ControlsByHost controls,
                            const Settings& settings, Time now);

}  // namespace serene
