#pragma once

#include "actors/cluster/cluster_state.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// Decides whether a node may take part in the cluster that etcd shows it, or found one there. The
// wrong etcd, a volume that is not mounted yet and the key of a dead node all look right at first.
class Admission {
 public:
  explicit Admission(Actor& cluster) : self_{cluster}, node_{cluster.node()} {}

  // These give why the node must wait, or "", and fail if it must not go on at all. Call them after
  // each check.
  Result<std::string> reason_not_to_join(const ClusterState& state, const LocalView& view);
  // The members that will found the cluster include this node.
  std::string reason_not_to_found(const std::vector<Member>& members, const LocalView& view);

 private:
  std::optional<Error> rivalry(const LocalView& view);
  Task<> ask_which_cluster(std::string name);

  Actor& self_;
  Context& node_;
  std::optional<Time> rivalled_since_;
  std::optional<Time> unlisted_since_;
  std::optional<Time> stranger_since_;
  std::optional<Time> clashing_since_;
  std::optional<Time> replacing_since_;
  std::optional<Time> founding_since_;
  std::map<std::string, std::uint64_t> rivals_;  // the founding under which each is fetching
};

}  // namespace serene
