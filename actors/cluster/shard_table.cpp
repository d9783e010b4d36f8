#include "actors/cluster/shard_table.hpp"

#include <algorithm>

namespace serene {
namespace {

// Rendezvous hashing: a node that joins or leaves moves only its own share.
std::pair<bool, std::uint64_t> right_to(Shard shard, const Member& member) {
  return {!member.draining, stable_hash(member.holder.node + "/" + std::to_string(shard))};
}

const Member* best_peer(Shard shard, const View& view, bool only_reachable) {
  const Member* best = nullptr;
  for (const auto& peer : view.peers) {
    if (only_reachable && !view.reachable.contains(peer.holder.node)) continue;
    if (best == nullptr || right_to(shard, peer) > right_to(shard, *best)) best = &peer;
  }
  return best;
}

enum class Presence : std::uint8_t { present, absent, lost };

Presence presence_of(const Holder& holder, const View& view) {
  if (holder.node.empty()) return Presence::lost;
  const auto peer = std::ranges::find(view.peers, holder.node,
                                      [](const Member& each) { return each.holder.node; });
  if (peer == view.peers.end() && holder.node != view.me.holder.node) {
    return view.given_up.contains(holder.node) ? Presence::lost : Presence::absent;
  }
  // The same node with another store has been wiped.
  const auto& member = peer == view.peers.end() ? view.me : *peer;
  return member.holder == holder ? Presence::present : Presence::lost;
}

}  // namespace

ShardTable found_table(const std::vector<Member>& members) {
  const auto& eldest = *std::ranges::max_element(
      members, {}, [](const Member& each) { return std::pair{each.clustered, each.lineage != 0}; });
  ShardTable table{.lineage = eldest.lineage != 0 ? eldest.lineage : eldest.holder.store};
  for (const Shard shard : all_shards()) {
    const auto version_at = [&](const Member& member) {
      return member.lineage == table.lineage ? member.versions.at(shard) : Position{};
    };
    const auto& best = *std::ranges::max_element(members, {}, [&](const Member& member) {
      const bool belongs = member.lineage == table.lineage || member.lineage == 0;
      return std::tuple{belongs, version_at(member), right_to(shard, member)};
    });
    // If etcd lost its data, a node that is cut off may still be fetching under the old table.
    table.rows.push_back(
        {.owner = best.holder, .epoch = version_at(best).epoch, .quiet = !eldest.clustered});
  }
  return table;
}

bool should_claim(const ShardRow& row, Shard shard, const View& view) {
  if (row.owner == view.me.holder) return row.incarnation != view.me.incarnation;
  const auto owner = presence_of(row.owner, view);
  if (owner == Presence::present || (owner == Presence::absent && !view.absence_counts))
    return false;
  if (row.standby == view.me.holder) return true;
  // Only when no good copy is left may a node start from what it has, which may be nothing.
  if (owner != Presence::lost || presence_of(row.standby, view) != Presence::lost) return false;
  const auto* rival = best_peer(shard, view, /*only_reachable=*/false);
  return rival == nullptr || right_to(shard, view.me) > right_to(shard, *rival);
}

ShardRow claimed(ShardRow row, const Member& me) {
  if (row.owner != me.holder) row.standby = {};
  row.quiet = row.quiet && row.released();
  row.owner = me.holder;
  row.incarnation = me.incarnation;
  ++row.epoch;
  return row;
}

ShardRow released(ShardRow row, const std::optional<Holder>& successor) {
  if (successor) row.standby = std::exchange(row.owner, *successor);
  row.incarnation = 0;
  row.quiet = true;
  return row;
}

Holder standby_for(Shard shard, const View& view) {
  const auto* best = best_peer(shard, view, /*only_reachable=*/true);
  return best != nullptr ? best->holder : Holder{};
}

bool should_hand_over(Shard shard, const View& view) {
  const auto* best = best_peer(shard, view, /*only_reachable=*/true);
  return best != nullptr && !best->draining && right_to(shard, *best) > right_to(shard, view.me);
}

bool has_heir(const View& view) {
  return std::ranges::any_of(view.peers, [&](const Member& peer) {
    return !peer.draining && view.reachable.contains(peer.holder.node);
  });
}

}  // namespace serene
