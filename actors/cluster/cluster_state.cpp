#include "actors/cluster/cluster_state.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/codec.hpp"

namespace serene {
namespace {

ShardTable read_table(const std::string& bytes) {
  auto table = decode<ShardTable>(bytes);
  if (table.format > ShardTable::current_format || table.rows.size() != shard_count) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("etcd holds a shard table of format {}, and this version of "
                              "serenebot reads up to format {}",
                              table.format, ShardTable::current_format)};
  }
  table.format = ShardTable::current_format;
  return table;
}

}  // namespace

std::string cluster_state_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "live/";
}

std::string table_key(const EtcdSettings& etcd) {
  return cluster_state_prefix(etcd) + "table";
}

std::string member_key(const EtcdSettings& etcd, const std::string& node) {
  return cluster_state_prefix(etcd) + "nodes/" + node;
}

Result<ClusterState> read_cluster_state(const EtcdSettings& etcd,
                                        std::vector<Coordinator::Row> rows) {
  std::ranges::sort(rows, {}, &Coordinator::Row::revision);
  return attempt([&] {
    ClusterState state;
    for (const auto& [key, value, revision] : rows) {
      if (key == table_key(etcd)) {
        state.table = read_table(value);
        state.table_revision = revision;
      } else if (key.starts_with(member_key(etcd, ""))) {
        state.members.push_back(decode<Member>(value));
      }
    }
    return state;
  });
}

std::optional<Error> clash_of_settings(const ClusterState& state, const Member& me) {
  for (const auto& earlier : state.members) {
    if (earlier.replica.node == me.replica.node && !me.waiting) break;
    if (earlier.replica.node == me.replica.node || earlier.waiting) continue;
    if (const auto why = disagreement(me, earlier)) {
      return Error{ErrorCode::bad_config,
                   "refusing to join the cluster: " + *why +
                       "; to change what all nodes must share, stop them all and then start them"};
    }
  }
  return std::nullopt;
}

std::optional<Error> clash_of_histories(const ClusterState& state, const Member& me) {
  if (!state.table || me.cluster_id == 0 || me.cluster_id == state.table->cluster_id)
    return std::nullopt;
  return Error{
      ErrorCode::bad_config,
      fmt::format("refusing to join the cluster: the store of node {} has a history of its "
                  "own, which joining would overwrite. To keep it, start this node first, "
                  "with an empty etcd and empty stores on the other nodes; to drop it, "
                  "empty its data folder",
                  me.replica.node)};
}

}  // namespace serene
