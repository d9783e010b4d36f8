#include "actors/cluster/shard_table.hpp"
#include "util/probe.hpp"

#include <algorithm>

namespace serene {
namespace {

// Rendezvous hashing: a node that joins or leaves moves only its own share.
std::uint64_t hash_for(Shard shard, const Member& member) {
  return stable_hash(member.replica.node + "/" + std::to_string(shard));
}

std::tuple<bool, bool, std::uint64_t> rank_for(Shard shard, const Member& member) {
  return {!member.draining, !member.unable, hash_for(shard, member)};
}

const Member* best_peer(Shard shard, const LocalView& view, bool as_standby) {
  const auto rank = [&](const Member& peer) {
    // A node that cannot poll keeps its copies, unless it would be handed the shard.
    const bool must_poll = !as_standby || view.me.unable || view.me.draining;
    return std::tuple{!as_standby || !view.failing.contains(peer.replica.node), !peer.draining,
                      !must_poll || !peer.unable, hash_for(shard, peer)};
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

ShardTable bootstrap_table(const std::vector<Member>& members,
                           const std::vector<std::string>& absent, Time now) {
  const auto& founder = *std::ranges::max_element(members, {}, [](const Member& each) {
    return std::pair{each.clustered, each.cluster_id != 0};
  });
  ShardTable table{
      .cluster_id = founder.cluster_id != 0 ? founder.cluster_id : founder.replica.store,
      .founding = next_epoch(0, now)};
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
    if (!founder.clustered) continue;
    probe<"a cluster is founded again">();
    // Nothing says any more which node had the shard last.
    auto& losses = table.rows.back().losses;
    for (const auto& name : absent) losses.push_back({.holders = {{name}}, .until = now});
    probe<"a cluster is founded again without a node">(!absent.empty());
    if (!losses.empty() || version_at(best) != Position{}) continue;
    Loss on_replaced_stores{.until = now};
    for (const auto& member : members) {
      if (!member.newcomer) continue;
      on_replaced_stores.holders.push_back({member.replica.node});
      on_replaced_stores.ruled_out.push_back(member.replica);
    }
    if (!on_replaced_stores.holders.empty()) losses.push_back(std::move(on_replaced_stores));
  }
  return table;
}

bool replaces_needed_store(const ShardTable& table, const Member& member,
                           const std::vector<Member>& members) {
  const auto is_running = [&](const ReplicaId& replica) {
    return std::ranges::count(members, replica, &Member::replica) > 0;
  };
  return std::ranges::any_of(table.rows, [&](const ShardRow& row) {
    const auto& name = member.replica.node;
    return (row.owner.node == name || row.standby.node == name) && row.epoch != 0 &&
           !is_running(row.owner) && !is_running(row.standby);
  });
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

ShardRow claimed(ShardRow row, const Member& me, const ShardHead& stored, Time now,
                 bool holder_is_away) {
  // A table that is behind the store has been restored, and may not know of the real owner.
  const bool is_outdated = stored.version.epoch > row.epoch;
  if (row.owner != me.replica && row.standby != me.replica && row.epoch != 0 &&
      (holder_is_away || !is_outdated)) {
    probe<"a shard is given up">();
    Loss loss{{row.owner}, stored.last_event_at, now};
    if (!row.standby.node.empty()) loss.holders.push_back(row.standby);
    row.losses.push_back(std::move(loss));
  }
  if (row.owner != me.replica) {
    row.standby = {};
    row.lagging = row.owner;
  }
  row.no_wait_needed = row.no_wait_needed && row.released() && !is_outdated;
  row.owner = me.replica;
  row.incarnation = me.incarnation;
  row.epoch = epoch_after(std::max(row.epoch, stored.version.epoch), me, now);
  return row;
}

// While the clock is behind the last epoch, two tables that know nothing of each other would
// otherwise both give out the next.
std::uint64_t epoch_after(std::uint64_t last, const Member& me, Time now) {
  constexpr std::uint64_t spread = 10'000;
  const auto epoch = next_epoch(last, now);
  return epoch > last + 1 ? epoch
                          : epoch + stable_hash(std::to_string(me.incarnation + last)) % spread;
}

void note_copy_read(ShardRow& row, const Member& holder) {
  const auto names = [](const auto& replicas, const ReplicaId& replica) {
    return std::ranges::count(replicas, replica) > 0;
  };
  const ReplicaId any_store{holder.replica.node};
  for (auto& loss : row.losses) {
    if (holder.newcomer && names(loss.holders, any_store) && !names(loss.ruled_out, holder.replica))
      loss.ruled_out.push_back(holder.replica);
  }
  std::erase_if(row.losses, [&](const Loss& loss) {
    return names(loss.holders, holder.replica) ||
           (names(loss.holders, any_store) && !names(loss.ruled_out, holder.replica));
  });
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
  probe<"a claim passes to a newer copy">(!in_sync);
  probe<"a shard that cannot be opened passes to its standby">(in_sync);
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
