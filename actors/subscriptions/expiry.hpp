#pragma once

#include "actors/subscriptions/etcd_records.hpp"
#include "storage/store.hpp"

namespace serene {

// What etcd need not hold any longer, with the store's note of that.
struct Expiry {
  etcd_records::Writes in_etcd;
  Change in_store;
};

// Finds a shard's old tombstones, and what imports gave for feeds that have since been polled. Each
// call looks at some, and the next goes on from there.
class ExpirySearch {
 public:
  explicit ExpirySearch(Shard shard) : shard_{shard} {}

  Expiry next(const Store& store, const EtcdSettings& etcd, Time now);

 private:
  Shard shard_;
  std::string tombstones_after_;
  std::string priors_after_;
  Time next_look_at_tombstones_;
};

}  // namespace serene
