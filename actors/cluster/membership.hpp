#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "messages/cluster_requests.hpp"
#include "model/settings.hpp"

namespace serene {

// The record that a running node keeps under its member key in etcd.
struct Member {
  ReplicaId replica;
  std::uint64_t incarnation = 0;
  bool draining = false;
  std::uint64_t cluster_id = 0;  // as in Store::Identity
  bool clustered = false;
  std::string egress;
  std::vector<std::string> listed_egresses;
  std::map<std::string, std::string> shared_settings;  // the settings that all nodes must share
  std::vector<Position> versions;  // of its shards, only while there is no table
  bool leaving = false;  // it drains because its process is about to end, and is expected back
  std::string ipv6_egress;
  bool waiting = false;  // it has not joined yet, and the others carry on as if it were away
  bool unable = false;   // its machine has kept it from polling, so its shards go to those that can
  bool newcomer = false;  // its store was new, or restored, when the process started
  SERENE_FIELDS(replica, incarnation, draining, cluster_id, clustered, egress, listed_egresses,
                shared_settings, versions, leaving, ipv6_egress, waiting, unable, newcomer)
};

// Fills in what the settings say. The caller adds the replica, the incarnation and the cluster id.
Member describe_member(const Settings& settings, const NodeSettings& node, Duration lease);

// The first setting that differs between two nodes and that publishers would notice, if any.
std::optional<std::string> disagreement(const Member& ours, const Member& theirs);

}  // namespace serene
