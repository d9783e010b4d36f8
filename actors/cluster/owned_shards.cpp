#include "actors/cluster/owned_shards.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/reconcile.hpp"
#include "base/text.hpp"

namespace serene {

void Tenure::follow(const ShardTable& table, const Member& me) {
  const auto held = [&] {
    return std::ranges::count(terms_, true, &std::optional<Term>::has_value);
  };
  const auto held_before = held();
  for (const Shard shard : all_shards()) {
    const auto& row = table.rows[shard];
    const bool mine = row.owner == me.holder && row.incarnation == me.incarnation;
    if (const auto& term = terms_[shard]; term && (!mine || term->epoch != row.epoch)) end(shard);
    if (mine && !holds(shard)) begin(shard, row);
    node_.ownership.set_owner(shard, row.owner.node);
  }
  if (held() != held_before) spdlog::info("shards_moved owned={} before={}", held(), held_before);
}

void Tenure::end_all() {
  for (const Shard shard : all_shards()) {
    if (holds(shard)) end(shard);
  }
}

bool Tenure::in_transit() const {
  return std::ranges::any_of(terms_,
                             [](const auto& term) { return term && term->stage > Stage::serving; });
}

void Tenure::begin(Shard shard, const ShardRow& row) {
  const auto& timing = node_.world.timing;
  const auto now = self_.now();
  terms_[shard] = Term{.epoch = row.epoch,
                       .predecessor = node_.ownership.owner(shard),
                       .stage_ends = row.quiet ? now : now + timing.lease + timing.margin,
                       .in_ledger = row.in_ledger,
                       .copy_last_good = now};
}

// Opening raises the epoch of our copy, after which it takes nothing from the last owner.
void Tenure::open(Shard shard, Term& term) {
  if (const auto opened = node_.store.open(shard, term.epoch); !opened) {
    if (std::exchange(term.open_failed, true)) return;
    return spdlog::error("shard_not_opened shard={} error={}", shard,
                         in_quotes(opened.error().message));
  }
  term.stage = Stage::waiting;
}

void Tenure::end(Shard shard) {
  stop_work(shard);
  node_.tell<ReplicatorActor>(StopShard{shard});
  terms_[shard].reset();
}

void Tenure::stop_work(Shard shard) {
  node_.ownership.set_phase(shard, Ownership::Phase::absent);
  node_.tell<SchedulerActor>(StopShard{shard});
  node_.tell<RegistryActor>(StopShard{shard});
  node_.store.close(shard);
}

ShardRow Tenure::advance(Shard shard, ShardRow row, const CopyState& copy, const View& view) {
  auto& term = terms_[shard].value();
  const auto now = self_.now();
  const auto standby = standby_for(shard, view);
  const bool copied = !standby.node.empty() && copy.standby == standby;
  if (copied) {
    row.standby = standby;
    term.copy_last_good = now;
  } else if (now > term.copy_last_good + 2 * node_.world.timing.lease) {
    // A copy that has stopped following must not take over and overwrite ours.
    row.standby = {};
  }
  row.in_ledger = term.in_ledger;

  const bool has_successor = should_hand_over(shard, view);
  const bool must_go = leaving_by_ && (!has_successor || now >= *leaving_by_);
  const bool overdue = now >= term.stage_ends;
  switch (term.stage) {
    case Stage::following:
      // An owner that has lost only etcd fetches until its lease ends, and sends us what it learns.
      if (overdue || !view.reachable.contains(term.predecessor)) open(shard, term);
      [[fallthrough]];
    case Stage::waiting:
      if (!overdue || !leads(shard)) break;
      term.stage = Stage::reconciling;
      [[fallthrough]];
    case Stage::reconciling:
      reconcile_next();
      break;
    case Stage::serving:
      if (must_go || (has_successor && copied)) wind_down(shard, term);
      break;
    case Stage::winding_down:
      if (node_.ownership.transfers(shard) > 0) term.quiet_from = now + time_to_store();
      if (overdue || now >= term.quiet_from) seal(shard, term);
      break;
    case Stage::sealed:
      if (now < term.quiet_from) break;
      if (copied && copy.complete && has_successor) return released(row, standby);
      if (overdue || !copied || copy.complete) return released(row, std::nullopt);
      break;
  }
  return row;
}

// One at a time, so that neither etcd nor this actor's checks are swamped.
void Tenure::reconcile_next() {
  auto* const next = std::ranges::find_if(
      terms_, [](const auto& term) { return term && term->stage == Stage::reconciling; });
  if (next == terms_.end() || std::exchange(reconciling_, true)) return;
  const auto shard = static_cast<Shard>(next - terms_.begin());
  reconcile_with_ledger(
      self_, shard, next->value().in_ledger,
      [this, shard, epoch = next->value().epoch](const Result<Nothing>& reconciled) {
        reconciling_ = false;
        if (!reconciled) {
          return spdlog::warn("shard_not_reconciled shard={} error={}", shard,
                              in_quotes(reconciled.error().message));
        }
        if (auto& term = terms_[shard]; term && term->epoch == epoch) {
          term->stage = Stage::serving;
          term->in_ledger = true;
          node_.ownership.serve(shard, self_.now());
          node_.tell<SchedulerActor>(StartShard{shard});
        }
        reconcile_next();
      });
}

void Tenure::wind_down(Shard shard, Term& term) {
  term.stage = Stage::winding_down;
  term.stage_ends = self_.now() + node_.world.timing.presence;
  term.quiet_from = self_.now() + time_to_store();
  node_.ownership.set_phase(shard, Ownership::Phase::winding_down);
  node_.tell<SchedulerActor>(StopShard{shard});
}

void Tenure::seal(Shard shard, Term& term) {
  const auto& timing = node_.world.timing;
  stop_work(shard);
  term.stage = Stage::sealed;
  term.quiet_from = self_.now() + (node_.ownership.transfers(shard) > 0 ? timing.margin : 0ms);
  term.stage_ends = self_.now() + timing.presence;
}

}  // namespace serene
