#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/host/controls.hpp"
#include "messages/requests.hpp"
#include "net/etcd/coordinator.hpp"

// Subscriptions and hosts' controls as etcd holds them, so that they outlive any disk.
namespace serene::etcd_records {

using Rows = std::vector<Coordinator::Row>;

// Every write of a shard's records also rewrites its fence, and is guarded by the fence's revision.
// So once an owner has written it, no earlier write can still land.
struct Fence {
  std::uint64_t epoch = 0;       // of the latest owner to write it
  std::uint64_t generation = 0;  // new each time that etcd is filled from a store
  Position mark;                 // rises with every change
  SERENE_RECORD(epoch, generation, mark)
};

// A key without a value is erased.
using Writes = std::map<std::string, std::optional<std::string>>;

std::string fences_prefix(const EtcdSettings& etcd);
std::string fence_key(const EtcdSettings& etcd, Shard shard);
std::string feeds_prefix(const EtcdSettings& etcd, Shard shard);
std::string controls_prefix(const EtcdSettings& etcd);

// A removed feed leaves a tombstone.
Writes writes_for(const EtcdSettings& etcd, Shard shard, const SubscriptionChange& change);

// By URL, from rows under `feeds_prefix`. A tombstone has no subscription.
using Feeds = std::map<std::string, std::optional<Subscription>, std::less<>>;
Feeds feeds_in(const EtcdSettings& etcd, Shard shard, const Rows& rows);

// From the rows under `controls_prefix`.
ControlsByHost controls_in(const EtcdSettings& etcd, const Rows& rows);

}  // namespace serene::etcd_records
