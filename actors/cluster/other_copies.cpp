#include "actors/cluster/other_copies.hpp"
#include "util/probe.hpp"

#include <spdlog/spdlog.h>

namespace serene {

void OtherCopies::review(Shard shard, ShardRow& row, const std::vector<FollowerState>& followers,
                         const LocalView& view) {
  auto& copies = shards_[shard];
  if (copies.epoch != row.epoch) copies = {row.epoch};
  const auto losses = row.losses.size();
  note_copy_read(row, view.me);
  for (const auto& [name, holder] : copies.read) note_copy_read(row, *holder);
  probe<"a copy that was given up returns">(row.losses.size() < losses);
  if (row.losses.size() < losses) spdlog::info("shard_copy_returned shard={}", shard);
  // An earlier owner may have written to a copy since it was read.
  for (const auto& follower : followers) {
    if (follower.unread) copies.read.erase(follower.replica.node);
  }

  copies.all_read = true;
  for (const auto& peer : view.peers) {
    const auto& name = peer.replica.node;
    const auto reading = copies.read.find(name);
    if (!view.reachable.contains(name) ||
        (reading != copies.read.end() && reading->second->incarnation == peer.incarnation))
      continue;
    copies.all_read = false;
    if (peers_[name].unread.empty()) peers_[name].member = peer;
    peers_[name].unread[shard] = row.epoch;
  }
}

void OtherCopies::read() {
  for (auto& [name, peer] : peers_) {
    Peer asked{peer.member, std::exchange(peer.unread, {})};
    if (!asked.unread.empty() && self_.now() >= peer.busy_until)
      self_.in_background(read_from(name, std::move(asked)));
  }
}

Task<> OtherCopies::read_from(std::string name, Peer asked) {
  CarryFrom request{name};
  for (const auto& [shard, epoch] : asked.unread) request.shards.push_back(shard);
  peers_[name].busy_until = end_of_time;
  const auto carried = co_await self_.ask(std::move(request));
  peers_[name].busy_until = self_.now() + self_.node().environment.timing.check_every / 5;
  if (!carried) co_return;
  const auto holder = std::make_shared<const Member>(asked.member);
  for (const auto& [shard, epoch] : asked.unread) {
    auto& copies = shards_[shard];
    if (copies.epoch != epoch || carried->store != asked.member.replica.store) continue;
    if (carried->ahead.contains(shard)) copies.ahead = carried->ahead.at(shard);
    if (carried->covered.contains(shard)) copies.read[holder->replica.node] = holder;
  }
  replan_();
}

}  // namespace serene
