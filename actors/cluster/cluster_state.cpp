#include "actors/cluster/cluster_state.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.hpp"

namespace serene {
namespace {

ShardTable read_table(const std::string& bytes) {
  auto table = decode<ShardTable>(bytes);
  if (table.format != ShardTable::current_format || table.rows.size() != shard_count) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("etcd holds a shard table of format {}, and this version of "
                              "serenebot reads format {}",
                              table.format, ShardTable::current_format)};
  }
  return table;
}

}  // namespace

std::string roster_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "live/";
}

std::string table_key(const EtcdSettings& etcd) {
  return roster_prefix(etcd) + "table";
}

std::string member_key(const EtcdSettings& etcd, const std::string& node) {
  return roster_prefix(etcd) + "nodes/" + node;
}

Result<Roster> read_roster(const EtcdSettings& etcd, std::vector<Coordinator::Row> rows) {
  std::ranges::sort(rows, {}, &Coordinator::Row::revision);
  return attempt([&] {
    Roster roster;
    for (const auto& [key, value, revision] : rows) {
      roster.latest_revision = revision;
      if (key == table_key(etcd)) {
        roster.table = read_table(value);
        roster.table_revision = revision;
      } else if (key.starts_with(member_key(etcd, ""))) {
        roster.members.push_back(decode<Member>(value));
      }
    }
    return roster;
  });
}

std::optional<Error> reason_to_stay_out(const Roster& roster, const Member& me) {
  for (const auto& elder : roster.members) {
    if (elder.holder.node == me.holder.node) break;
    if (const auto why = disagreement(me, elder)) {
      return Error{ErrorCode::bad_config, "refusing to join the cluster: " + *why};
    }
  }
  if (!roster.table || me.lineage == 0 || me.lineage == roster.table->lineage) return std::nullopt;
  return Error{
      ErrorCode::bad_config,
      fmt::format("refusing to join the cluster: the store of node {} has a history of its "
                  "own, which joining would overwrite. To keep it, start this node first, "
                  "with an empty etcd and empty stores on the other nodes; to drop it, "
                  "empty its data folder",
                  me.holder.node)};
}

}  // namespace serene
