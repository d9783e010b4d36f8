#include "actors/cluster/admission.hpp"

#include <fmt/format.h>

#include "actors/cluster/time_held.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {

Result<std::string> Admission::reason_not_to_join(const ClusterState& state,
                                                  const LocalView& view) {
  const auto& me = view.me;
  const auto now = self_.now();
  if (state.table) founding_since_.reset();
  if (auto clash = clash_of_histories(state, me)) return fail(std::move(*clash));
  // A node that has lost etcd fetches for one more lease.
  const auto rival = state.table ? rivalry(view) : std::nullopt;
  if (time_held(rivalled_since_, rival.has_value(), now) > 2 * node_.environment.timing.lease)
    return fail(rival.value());
  probe<"a node makes way for another cluster">(rival.has_value());
  if (rival) return "waiting to see whether another cluster goes on polling";

  const auto clash = clash_of_settings(state, me);
  if (time_held(clashing_since_, clash.has_value(), now) > 3 * node_.environment.timing.presence)
    return fail(clash.value());
  probe<"a node has other settings">(clash.has_value());
  if (clash) return "waiting to see whether a node with other settings is still running";

  const auto patience = node_.settings().give_up_after;
  const bool may_wait = me.waiting && !node_.store.identity().restored && state.table;
  // The key of a node that has just died would pass for a copy that is there.
  const bool is_stranger = may_wait && replaces_needed_store(*state.table, me, {me});
  if (time_held(stranger_since_, is_stranger, now) < node_.environment.timing.presence &&
      is_stranger)
    return "it has another store than before, and is looking for the other copies";
  // With every store new, nothing is served until the cluster is rebuilt from etcd.
  const bool all_are_new = std::cmp_equal(
      std::ranges::count(state.members, true, &Member::newcomer), node_.settings().nodes.size());
  const bool replacing =
      may_wait && !all_are_new && replaces_needed_store(*state.table, me, state.members);
  if (time_held(replacing_since_, replacing, now) > patience || !replacing) return "";
  probe<"a node waits for its volume">();
  return fmt::format(
      "{} is not the store that this node had, and some shards have no other copy; if a volume is "
      "not mounted, mount it and restart the node, which otherwise joins without it after {}",
      store_folder(node_.self.data).string(), describe(patience));
}

// Two clusters that were founded out of each other's reach would both poll. The smaller one ends,
// or of two that are equal, the later.
std::optional<Error> Admission::rivalry(const LocalView& view) {
  const auto is_unlisted = [&](const std::string& name) {
    return view.departed.contains(name) && view.reachable.contains(name);
  };
  std::erase_if(rivals_, [&](const auto& rival) {
    return !is_unlisted(rival.first) || rival.second == view.founding;
  });
  for (const auto& name : view.departed) {
    if (is_unlisted(name)) self_.in_background(ask_which_cluster(name));
  }
  if (rivals_.empty()) return std::nullopt;
  const auto& [name, founding] = *rivals_.begin();
  if (std::pair{rivals_.size(), view.founding} < std::pair{view.peers.size() + 1, founding})
    return std::nullopt;
  return Error{ErrorCode::bad_config,
               fmt::format("node {} is polling in another cluster than this node; give every node "
                           "the same [cluster] etcd and etcd_prefix",
                           name)};
}

Task<> Admission::ask_which_cluster(std::string name) {
  const auto founding =
      co_await self_.ask_node(name, WhichCluster{}, node_.environment.timing.reply);
  rivals_.erase(name);
  if (founding && *founding) rivals_[name] = **founding;
}

std::string Admission::reason_not_to_found(const std::vector<Member>& members,
                                           const LocalView& view) {
  const auto unlisted = std::ranges::find_if(view.reachable, [&](const std::string& name) {
    return std::ranges::none_of(members, [&](auto& each) { return each.replica.node == name; });
  });
  const bool all_listed = unlisted == view.reachable.end();
  const auto waited = time_held(founding_since_, all_listed, self_.now());
  if (time_held(unlisted_since_, !all_listed, self_.now()) > node_.environment.timing.presence) {
    probe<"a node declines to found a second cluster">();
    return fmt::format(
        "etcd has no shard table under {}, and does not list node {} there, though that is "
        "running; every node needs the same [cluster] etcd and etcd_prefix",
        in_quotes(node_.settings().etcd.prefix), *unlisted);
  }
  const bool all_told = std::ranges::all_of(
      members, [](const Member& member) { return member.versions.size() == shard_count; });
  auto patience = view.me.cluster_id != 0 ? 0ms : node_.environment.timing.reply;
  if (std::ranges::any_of(members, &Member::clustered)) patience = node_.settings().give_up_after;
  if (all_listed && all_told &&
      (members.size() >= node_.settings().nodes.size() || waited >= patience))
    return "";
  return "etcd has no shard table yet; waiting for the other nodes";
}

}  // namespace serene
