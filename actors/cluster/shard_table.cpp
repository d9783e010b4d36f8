#include "actors/cluster/shard_table.hpp"

#include <algorithm>

namespace serene {
namespace {

// Rendezvous hashing: a node that joins or leaves moves only its own share.
std::pair<bool, std::uint64_t> rank_for(Shard shard, const Member& member) {
  return {!member.draining, stable_hash(member.replica.node + "/" + std::to_string(shard))};
}

const Member* best_peer(Shard shard, const LocalView& view, bool only_reachable) {
  const Member* best = nullptr;
  for (const auto& peer : view.peers) {
    if (only_reachable && !view.reachable.contains(peer.replica.node)) continue;
    if (best == nullptr || rank_for(shard, peer) > rank_for(shard, *best)) best = &peer;
  }
  return best;
}

enum class Presence : std::uint8_t { present, absent, lost };

Presence presence_of(const ReplicaId& replica, const LocalView& view) {
  if (replica.node.empty()) return Presence::lost;
  const auto peer = std::ranges::find(view.peers, replica.node,
                                      [](const Member& each) { return each.replica.node; });
  if (peer == view.peers.end() && replica.node != view.me.replica.node) {
    return view.given_up.contains(replica.node) ? Presence::lost : Presence::absent;
  }
  // A node that is present with another store id has been wiped, and its copies are lost.
  const auto& member = peer == view.peers.end() ? view.me : *peer;
  return member.replica == replica ? Presence::present : Presence::lost;
}

}  // namespace

ShardTable bootstrap_table(const std::vector<Member>& members) {
  const auto& founder = *std::ranges::max_element(members, {}, [](const Member& each) {
    return std::pair{each.clustered, each.cluster_id != 0};
  });
  ShardTable table{.cluster_id =
                       founder.cluster_id != 0 ? founder.cluster_id : founder.replica.store};
  for (const Shard shard : all_shards()) {
    const auto version_at = [&](const Member& member) {
      return member.cluster_id == table.cluster_id ? member.versions.at(shard) : Position{};
    };
    const auto& best = *std::ranges::max_element(members, {}, [&](const Member& member) {
      const bool belongs = member.cluster_id == table.cluster_id || member.cluster_id == 0;
      return std::tuple{belongs, version_at(member), rank_for(shard, member)};
    });
    // If etcd lost its data, a node that is cut off may still be fetching under the old table.
    table.rows.push_back({.owner = best.replica,
                          .epoch = version_at(best).epoch,
                          .no_wait_needed = !founder.clustered});
  }
  return table;
}

bool should_claim(const ShardRow& row, Shard shard, const LocalView& view) {
  if (row.owner == view.me.replica) return row.incarnation != view.me.incarnation;
  const auto owner = presence_of(row.owner, view);
  if (owner == Presence::present || (owner == Presence::absent && !view.absence_counts))
    return false;
  if (row.standby == view.me.replica) return true;
  // A node that is not the standby may claim only when both replicas are lost. It then starts from
  // whatever it has, which may be nothing.
  if (owner != Presence::lost || presence_of(row.standby, view) != Presence::lost) return false;
  const auto* rival = best_peer(shard, view, /*only_reachable=*/false);
  return rival == nullptr || rank_for(shard, view.me) > rank_for(shard, *rival);
}

ShardRow claimed(ShardRow row, const Member& me, Time now) {
  if (row.owner != me.replica) row.standby = {};
  row.no_wait_needed = row.no_wait_needed && row.released();
  row.owner = me.replica;
  row.incarnation = me.incarnation;
  row.epoch = next_epoch(row.epoch, now);
  return row;
}

ShardRow released(ShardRow row, const std::optional<ReplicaId>& successor) {
  if (successor) row.standby = std::exchange(row.owner, *successor);
  row.incarnation = 0;
  row.no_wait_needed = true;
  return row;
}

ReplicaId standby_for(Shard shard, const LocalView& view) {
  const auto* best = best_peer(shard, view, /*only_reachable=*/true);
  return best != nullptr ? best->replica : ReplicaId{};
}

bool should_hand_over(Shard shard, const LocalView& view) {
  const auto* best = best_peer(shard, view, /*only_reachable=*/true);
  return best != nullptr && !best->draining && rank_for(shard, *best) > rank_for(shard, view.me);
}

bool has_successor(const LocalView& view) {
  return std::ranges::any_of(view.peers, [&](const Member& peer) {
    return !peer.draining && view.reachable.contains(peer.replica.node);
  });
}

}  // namespace serene
