#include "actors/cluster/peer_history.hpp"
#include "actors/cluster/time_held.hpp"

#include <algorithm>

namespace serene {

void PeerHistory::note_etcd_lost() {
  connected_since_.reset();
  for (auto& [name, peer] : peers_) {
    if (peer.member) peer.missing_since.reset();
  }
}

void PeerHistory::update(LocalView& view, const std::set<std::string>& names,
                         const std::vector<Member>& members, Time now) {
  time_held(connected_since_, true, now);
  for (const auto& name : names) peers_[name];
  for (const auto& member : members) peers_[member.replica.node].member = member;
  view = {.me = view.me,
          .founding = view.founding,
          .reachable = view.reachable,
          .failing = view.failing};
  in_doubt_ = false;
  for (auto& [name, peer] : peers_) {
    const bool listed =
        std::ranges::any_of(members, [&](const Member& each) { return each.replica.node == name; });
    time_held(peer.missing_since, !listed, now);
    time_held(peer.cut_since, listed && !view.reachable.contains(name), now);
    classify(name, peer, view, now);
  }
}

// One read that misses a key proves nothing, since etcd may revoke the lease of a healthy node.
bool PeerHistory::has_departed(const Peer& peer, bool reachable, Time now) const {
  return peer.missing_since && now > *peer.missing_since + (reachable ? waits_.for_key : 0ms) &&
         now >= *connected_since_ + waits_.for_key;
}

void PeerHistory::classify(const std::string& name, Peer& peer, LocalView& view, Time now) {
  const bool reachable = view.reachable.contains(name);
  const bool departed = has_departed(peer, reachable, now);
  const bool cut_off = peer.cut_since && now > *peer.cut_since + waits_.for_link;
  in_doubt_ |= peer.missing_since ? !departed : peer.cut_since && !cut_off;
  if (cut_off) view.cut_off.insert(name);
  if (departed) {
    peer.member.reset();
    view.departed.insert(name);
    if (now > *peer.missing_since + waits_.give_up_after) view.given_up.insert(name);
  }
  if (peer.member) view.peers.push_back(*peer.member);
  time_held(peer.away_since, !peer.member || !reachable, now);
  const bool lately_gone =
      peer.away_since && now < *peer.away_since + waits_.rebuild_after && !cut_off;
  if (lately_gone || (peer.member && peer.member->leaving)) view.awaited.insert(name);
}

}  // namespace serene
