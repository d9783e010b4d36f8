#include "actors/cluster/shard_table.hpp"

#include <algorithm>

namespace serene {
namespace {

// Rendezvous hashing: a node that joins or leaves moves only its own share.
std::pair<bool, std::uint64_t> rank_for(Shard shard, const Member& member) {
  return {!member.draining, stable_hash(member.replica.node + "/" + std::to_string(shard))};
}

const Member* best_peer(Shard shard, const LocalView& view, bool as_standby) {
  const auto rank = [&](const Member& peer) {
    return std::pair{!as_standby || !view.failing.contains(peer.replica.node),
                     rank_for(shard, peer)};
  };
  const Member* best = nullptr;
  for (const auto& peer : view.peers) {
    if (as_standby && !view.reachable.contains(peer.replica.node)) continue;
    if (best == nullptr || rank(peer) > rank(*best)) best = &peer;
  }
  return best;
}

enum class Presence : std::uint8_t { present, absent, lost };

Presence presence_of(const ReplicaId& replica, const LocalView& view) {
  if (replica.node.empty() || view.given_up.contains(replica.node)) return Presence::lost;
  if (view.departed.contains(replica.node)) return Presence::absent;
  // A node that is present with another store id has been wiped, and its copies are lost.
  const auto is_wiped = [&](const Member& member) {
    return member.replica.node == replica.node && member.replica != replica;
  };
  return is_wiped(view.me) || std::ranges::any_of(view.peers, is_wiped) ? Presence::lost
                                                                        : Presence::present;
}

}  // namespace

const Member* LocalView::usable(const ReplicaId& replica) const {
  const auto peer = std::ranges::find(peers, replica, &Member::replica);
  return peer != peers.end() && reachable.contains(replica.node) ? &*peer : nullptr;
}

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
  if (row.owner == view.me.replica) return true;
  const auto owner = presence_of(row.owner, view);
  if (owner == Presence::present) return false;
  if (row.standby == view.me.replica) return true;
  // Any other node may claim only when both replicas in sync are lost. It then starts from whatever
  // it has, which may be nothing, so a lagging copy goes first.
  if (owner != Presence::lost || presence_of(row.standby, view) != Presence::lost) return false;
  if (presence_of(row.lagging, view) != Presence::lost) return row.lagging == view.me.replica;
  const auto* rival = best_peer(shard, view, /*as_standby=*/false);
  return rival == nullptr || rank_for(shard, view.me) > rank_for(shard, *rival);
}

ShardRow claimed(ShardRow row, const Member& me, Position stored, Time now) {
  if (row.owner != me.replica) {
    row.standby = {};
    row.lagging = row.owner;
  }
  // A table that is behind the store has been restored, and may not know of the real owner.
  row.no_wait_needed = row.no_wait_needed && row.released() && stored.epoch <= row.epoch;
  row.owner = me.replica;
  row.incarnation = me.incarnation;
  row.epoch = next_epoch(std::max(row.epoch, stored.epoch), now);
  return row;
}

ShardRow handed_over(ShardRow row) {
  std::swap(row.owner, row.standby);
  return released(std::move(row));
}

ShardRow released(ShardRow row) {
  row.incarnation = 0;
  row.no_wait_needed = true;
  return row;
}

ShardRow passed_on(ShardRow row, const ReplicaId& newer, bool in_sync) {
  const auto claimant = std::exchange(row.owner, newer);
  row.standby = in_sync ? claimant : ReplicaId{};
  row.lagging = in_sync ? ReplicaId{} : claimant;
  return released(std::move(row));
}

ReplicaId wanted_standby(const ShardRow& row, Shard shard, const LocalView& view) {
  const auto& holder = row.standby.node.empty() ? row.lagging : row.standby;
  if (!view.me.draining && view.awaited.contains(holder.node) &&
      presence_of(holder, view) != Presence::lost) {
    return holder;
  }
  // A node that is leaving has no time to make another copy.
  const auto* listed = view.usable(row.standby);
  if (view.me.leaving && listed != nullptr && !listed->draining) return row.standby;
  const auto* best = best_peer(shard, view, /*as_standby=*/true);
  return best != nullptr ? best->replica : ReplicaId{};
}

std::vector<ReplicaId> followers_of(const ShardRow& row, Shard shard, const LocalView& view) {
  std::vector<ReplicaId> followers;
  for (const auto& replica : {wanted_standby(row, shard, view), row.standby, row.lagging}) {
    if (view.usable(replica) != nullptr && std::ranges::count(followers, replica) == 0)
      followers.push_back(replica);
  }
  return followers;
}

ShardRow with_standby(ShardRow row, const ReplicaId& wanted, const std::vector<ReplicaId>& in_sync,
                      bool lost) {
  if (lost && !row.standby.node.empty()) row.lagging = std::exchange(row.standby, {});
  for (const auto& replica : in_sync) {
    if (replica == wanted || row.standby.node.empty()) row.standby = replica;
  }
  if (!row.standby.node.empty()) row.lagging = {};
  return row;
}

bool should_hand_over(const ShardRow& row, Shard shard, const LocalView& view) {
  const auto* standby = view.usable(row.standby);
  return standby != nullptr && !standby->draining &&
         row.standby == wanted_standby(row, shard, view) &&
         rank_for(shard, *standby) > rank_for(shard, view.me);
}

bool has_successor(const LocalView& view) {
  return std::ranges::any_of(view.peers, [&](const Member& peer) {
    return !peer.draining && view.reachable.contains(peer.replica.node);
  });
}

}  // namespace serene
