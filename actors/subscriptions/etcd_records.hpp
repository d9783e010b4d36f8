#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/host/controls.hpp"
#include "messages/requests.hpp"
#include "net/etcd/coordinator.hpp"

// Instructions as etcd holds them, so that they outlive any disk.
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
// It covers the one key under which format 2 kept all tokens, which is the prefix itself.
std::string tokens_prefix(const EtcdSettings& etcd);

std::string key_of(const EtcdSettings& etcd, Shard shard, const Subject& subject);
Writes writes_for(const EtcdSettings& etcd, Shard shard, const Instructions& instructions);

// From rows under the prefixes of a shard's feeds, of controls and of tokens.
Instructions instructions_in(const EtcdSettings& etcd, Shard shard, const Rows& rows);

// The tokens that format 2 kept, if its key is among the rows.
std::optional<Instructions> old_tokens_in(const EtcdSettings& etcd, const Rows& rows);

// From the rows under `controls_prefix`.
ControlsByHost controls_in(const EtcdSettings& etcd, const Rows& rows);

}  // namespace serene::etcd_records
