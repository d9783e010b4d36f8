#pragma once

#include <map>
#include <optional>

#include "actors/cluster/cluster_state.hpp"

namespace serene {

// Remembers since when each other node has been missing or out of reach, and so decides who has
// departed and who is waited for.
class PeerHistory {
 public:
  struct Waits {
    Duration for_key{};   // of a node that is still in reach, and so is renewing it
    Duration for_link{};  // to a node that etcd lists
    Duration rebuild_after{};
    Duration give_up_after{};
  };

  explicit PeerHistory(Waits waits) : waits_{waits} {}

  // Call it for each read of etcd, with `view.reachable` up to date. `members` leaves out this
  // node.
  void update(LocalView& view, const std::set<std::string>& names,
              const std::vector<Member>& members, Time now);

  // After an outage of etcd, the others may reconnect a moment later than this node.
  void note_etcd_lost();

  // Whether the next read may find that a node has departed.
  bool in_doubt() const { return in_doubt_; }

 private:
  struct Peer {
    std::optional<Member> member;       // as last listed, until it has departed
    std::optional<Time> missing_since;  // from etcd
    std::optional<Time> away_since;     // departed or out of reach
    std::optional<Time> cut_since;      // listed, yet out of reach
  };

  bool has_departed(const Peer& peer, bool reachable, Time now) const;
  void classify(const std::string& name, Peer& peer, LocalView& view, Time now);

  Waits waits_;
  std::map<std::string, Peer> peers_;
  std::optional<Time> connected_since_;
  bool in_doubt_ = false;
};

}  // namespace serene
