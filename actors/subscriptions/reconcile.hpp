#pragma once

#include "actors/subscriptions/etcd_records.hpp"
#include "storage/store.hpp"

// How a shard's instructions in the store and in etcd are made to agree: each takes those of the
// other that are later than its own. Nothing ends because one of them lacks it.
namespace serene {

enum class Reconciliation : std::uint8_t {
  catch_up,  // only the feeds that have changed in etcd since the store last looked can differ
  merge,     // any may differ
  refill,    // the same, because etcd has gone back in time
};

// `ours` is the history of the store's copy.
Reconciliation reconciliation_for(const std::optional<EtcdProgress>& stored, const History& ours,
                                  const etcd_records::Fence& fence, std::int64_t fence_revision);

// True of a host that the host groups put in another shard.
bool belongs_elsewhere(const Subject& subject, Shard shard, const Settings& settings);

struct Corrections {
  Instructions in_store;
  Instructions in_etcd;
  std::vector<Subject> strays;  // stored here, though they belong elsewhere
};

// `listed` is what etcd has: all controls, the shard's tokens, and its feeds or those that changed.
Corrections corrections_for(Reconciliation how, const Store& store, Shard shard,
                            Instructions listed, const Settings& settings, Time now);

}  // namespace serene
