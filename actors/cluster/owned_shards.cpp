#include "actors/cluster/owned_shards.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/reconcile.hpp"
#include "base/text.hpp"

namespace serene {

void OwnedShards::apply_table(const ShardTable& table, const Member& me) {
  const auto held = [&] {
    return std::ranges::count(shards_, true, &std::optional<OwnedShard>::has_value);
  };
  const auto held_before = held();
  for (const Shard shard : all_shards()) {
    const auto& row = table.rows[shard];
    const bool mine = row.owner == me.replica && row.incarnation == me.incarnation;
    if (const auto& owned = shards_[shard]; owned && (!mine || owned->epoch != row.epoch))
      end(shard);
    if (mine && !holds(shard)) begin(shard, row);
    node_.ownership.set_owner(shard, row.owner.node);
  }
  if (held() != held_before) spdlog::info("shards_moved owned={} before={}", held(), held_before);
}

void OwnedShards::end_all() {
  for (const Shard shard : all_shards()) {
    if (holds(shard)) end(shard);
  }
}

bool OwnedShards::in_transit() const {
  return std::ranges::any_of(
      shards_, [](const auto& owned) { return owned && owned->stage > Stage::serving; });
}

void OwnedShards::begin(Shard shard, const ShardRow& row) {
  const auto& timing = node_.environment.timing;
  const auto now = self_.now();
  shards_[shard] =
      OwnedShard{.epoch = row.epoch,
                 .predecessor = node_.ownership.owner(shard),
                 .stage_ends = row.no_wait_needed ? now : now + timing.lease + timing.margin,
                 .in_etcd = row.in_etcd,
                 .copy_last_good = now};
}

// Opening a shard raises its epoch, after which it accepts no write from the previous owner.
void OwnedShards::open(Shard shard, OwnedShard& owned) {
  if (const auto opened = node_.store.open(shard, owned.epoch); !opened) {
    if (std::exchange(owned.open_failed, true)) return;
    return spdlog::error("shard_not_opened shard={} error={}", shard,
                         in_quotes(opened.error().message));
  }
  owned.stage = Stage::waiting;
}

void OwnedShards::end(Shard shard) {
  stop_work(shard);
  node_.tell<ReplicatorActor>(StopShard{shard});
  shards_[shard].reset();
}

void OwnedShards::stop_work(Shard shard) {
  node_.ownership.set_phase(shard, Ownership::Phase::absent);
  node_.tell<SchedulerActor>(StopShard{shard});
  node_.tell<RegistryActor>(StopShard{shard});
  node_.store.close(shard);
}

ShardRow OwnedShards::advance(Shard shard, ShardRow row, const CopyState& copy,
                              const LocalView& view) {
  auto& owned = shards_[shard].value();
  const auto now = self_.now();
  const auto standby = standby_for(shard, view);
  const bool copied = !standby.node.empty() && copy.standby == standby;
  if (copied) {
    row.standby = standby;
    owned.copy_last_good = now;
  } else if (now > owned.copy_last_good + 2 * node_.environment.timing.lease) {
    // A standby that no longer replicates is unlisted, so that it cannot claim with stale data.
    row.standby = {};
  }
  row.in_etcd = owned.in_etcd;

  const bool can_hand_over = should_hand_over(shard, view);
  const bool must_go = leaving_by_ && (!can_hand_over || now >= *leaving_by_);
  const bool overdue = now >= owned.stage_ends;
  switch (owned.stage) {
    case Stage::catching_up:
      // A previous owner that has lost only etcd fetches until its lease ends. While it is in
      // reach, the shard stays a copy so that it still receives those writes.
      if (overdue || !view.reachable.contains(owned.predecessor)) open(shard, owned);
      [[fallthrough]];
    case Stage::waiting:
      if (!overdue || !leads(shard)) break;
      owned.stage = Stage::reconciling;
      [[fallthrough]];
    case Stage::reconciling:
      reconcile_next();
      break;
    case Stage::serving:
      if (must_go || (can_hand_over && copied)) wind_down(shard, owned);
      break;
    case Stage::winding_down:
      if (node_.ownership.busy(shard)) owned.quiet_from = now + time_to_store();
      if (overdue || now >= owned.quiet_from) close_for_handover(shard, owned);
      break;
    case Stage::closed:
      if (now < owned.quiet_from) break;
      if (copied && copy.complete && can_hand_over) return released(row, standby);
      if (overdue || !copied || copy.complete) return released(row, std::nullopt);
      break;
  }
  return row;
}

// Shards are reconciled one at a time, so that neither etcd nor the ownership checks are swamped.
void OwnedShards::reconcile_next() {
  auto* const next = std::ranges::find_if(
      shards_, [](const auto& owned) { return owned && owned->stage == Stage::reconciling; });
  if (next == shards_.end() || std::exchange(reconciling_, true)) return;
  const auto shard = static_cast<Shard>(next - shards_.begin());
  reconcile_with_etcd(
      self_, shard, next->value().in_etcd,
      [this, shard, epoch = next->value().epoch](const Result<Nothing>& reconciled) {
        reconciling_ = false;
        if (!reconciled) {
          return spdlog::warn("shard_not_reconciled shard={} error={}", shard,
                              in_quotes(reconciled.error().message));
        }
        if (auto& owned = shards_[shard]; owned && owned->epoch == epoch) {
          owned->stage = Stage::serving;
          owned->in_etcd = true;
          node_.ownership.serve(shard, self_.now());
          node_.tell<SchedulerActor>(StartShard{shard});
          node_.event_signal.raise();
        }
        reconcile_next();
      });
}

void OwnedShards::wind_down(Shard shard, OwnedShard& owned) {
  owned.stage = Stage::winding_down;
  owned.stage_ends = self_.now() + node_.environment.timing.presence;
  owned.quiet_from = self_.now() + time_to_store();
  node_.ownership.set_phase(shard, Ownership::Phase::winding_down);
  node_.tell<SchedulerActor>(StopShard{shard});
}

void OwnedShards::close_for_handover(Shard shard, OwnedShard& owned) {
  const auto& timing = node_.environment.timing;
  stop_work(shard);
  owned.stage = Stage::closed;
  owned.quiet_from = self_.now() + (node_.ownership.transfers(shard) > 0 ? timing.margin : 0ms);
  owned.stage_ends = self_.now() + timing.presence;
}

}  // namespace serene
