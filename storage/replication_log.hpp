#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/lineage.hpp"
#include "storage/disk.hpp"

// In a cluster, every copy of a shard logs which keys its recent writes changed. The values are not
// logged: a copy that is behind is sent what those keys hold now, and one that has diverged names
// the keys that it must have back.
namespace serene::replication_log {

using Keys = std::set<std::string>;

// The record of a write, to go in the same batch.
Operation record_of(Shard shard, Position before, Position after, const Batch& batch);

// Erases the records up to a version, or all of them.
Operation trim(Shard shard, std::optional<Position> up_to);

Position version_of(const Readable& disk, Shard shard);
Lineage lineage_of(const Readable& disk, Shard shard);

// At least the keys that have changed since a version of this copy's history. Gives nothing if the
// log does not reach back so far, or if the keys pass `most_bytes`.
std::optional<Keys> changed_since(const Readable& disk, Shard shard, Position version,
                                  std::size_t most_bytes);

}  // namespace serene::replication_log
