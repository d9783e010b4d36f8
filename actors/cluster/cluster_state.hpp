#pragma once

#include <optional>

#include "actors/cluster/shard_table.hpp"
#include "net/etcd/coordinator.hpp"

namespace serene {

// The keys that every node reads at each check: the shard table and the running nodes.
struct ClusterState {
  std::optional<ShardTable> table;
  std::int64_t table_revision = 0;
  std::vector<Member> members;  // in the order of their last change, oldest first
};

std::string cluster_state_prefix(const EtcdSettings& etcd);
std::string table_key(const EtcdSettings& etcd);
std::string member_key(const EtcdSettings& etcd, const std::string& node);

// Fails if the rows are damaged or from a newer release.
Result<ClusterState> read_cluster_state(const EtcdSettings& etcd,
                                        std::vector<Coordinator::Row> rows);

// Of two nodes whose settings differ, the one whose member key changed later stays out. The key of
// a node that has died takes a moment to expire.
std::optional<Error> clash_of_settings(const ClusterState& state, const Member& me);

std::optional<Error> clash_of_histories(const ClusterState& state, const Member& me);

}  // namespace serene
