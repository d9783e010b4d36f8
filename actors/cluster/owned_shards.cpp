#include "actors/cluster/owned_shards.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/time_held.hpp"
#include "actors/feed/gone_feeds.hpp"
#include "actors/jobs/shard_clock.hpp"
#include "util/invariant.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {

namespace {

// A copy from another founding never counts as newer than one from the table's own.
bool is_newer(const StoredCopy& one, const StoredCopy& other, std::uint64_t founding) {
  const auto rank = [&](const StoredCopy& copy) {
    return std::pair{copy.founding == founding && copy.version != Position{}, copy.version};
  };
  return rank(one) > rank(other);
}

bool names_absent_node(const ShardRow& row, const LocalView& view) {
  return view.departed.contains(row.owner.node) || view.departed.contains(row.standby.node);
}

void log_losses(Shard shard, const ShardRow& row) {
  for (const auto& loss : row.losses) {
    std::vector<std::string> holders;
    holders.reserve(loss.holders.size());
    for (const auto& holder : loss.holders) holders.push_back(holder.node);
    spdlog::error("shard_given_up shard={} events_missing_from={} until={} last_on={}", shard,
                  loss.from == Time{} ? "ever" : to_rfc3339(loss.from), to_rfc3339(loss.until),
                  in_quotes(fmt::format("{}", fmt::join(holders, " or "))));
  }
}

}  // namespace

void OwnedShards::overtake(Shard shard, Position other) {
  shards_[shard]->to_overtake = other;
  wind_down(shard, *shards_[shard]);
}

ShardRow OwnedShards::claim_beyond(Shard shard, const ShardRow& row, const Member& me,
                                   Position other) {
  probe<"a shard is claimed again, beyond another copy">();
  auto claim = row;
  claim.epoch = epoch_after(std::max(row.epoch, other.epoch), me, self_.now());
  claim.no_wait_needed = true;
  replaced_[shard] = row;
  claims_[shard] = claims_[shard].value_or(claim.epoch);
  return claim;
}

ShardRow OwnedShards::claim(Shard shard, const ShardRow& row, const LocalView& view) {
  const auto stored = node_.store.head(shard);
  if (stored.version.epoch > row.epoch) wait_out_every_lease();
  auto claim = claimed(row, view.me, stored, self_.now(), names_absent_node(row, view));
  claims_[shard] = claims_[shard].value_or(claim.epoch);
  replaced_[shard] = row;
  return claim;
}

void OwnedShards::apply_table(const ShardTable& table, const Member& me) {
  const auto held = [&] {
    return std::ranges::count(shards_, true, &std::optional<OwnedShard>::has_value);
  };
  const auto held_before = held();
  note_epochs(table);

  for (const Shard shard : all_shards()) {
    const auto& row = table.rows[shard];
    const bool mine = row.owner == me.replica && row.incarnation == me.incarnation;
    if (const auto& owned = shards_[shard]; owned && (!mine || owned->epoch != row.epoch))
      end(shard);
    if (mine && claims_[shard] && row.epoch >= *claims_[shard]) begin(shard, row);
    node_.ownership.set_given_up(shard, !row.losses.empty());
    node_.ownership.set_owner(shard, row.owner.node);
  }

  if (held() != held_before) spdlog::info("shards_moved owned={} before={}", held(), held_before);
}

// A restored table does not know who was fetching a moment ago.
void OwnedShards::wait_out_every_lease() {
  no_takeover_before_ = self_.now() + timing().lease + timing().margin;
}

void OwnedShards::note_epochs(const ShardTable& table) {
  bool went_back = false;
  for (const Shard shard : all_shards()) {
    const auto epoch = table.rows[shard].epoch;
    went_back |= epoch < std::exchange(epochs_seen_[shard], epoch);
  }
  if (!went_back) return;
  probe<"the shard table goes back">();
  spdlog::error("etcd_went_back effect=\"shards are claimed again, by their newest copies\"");
  wait_out_every_lease();
  claims_ = {};
  node_.tell<SubscriptionsActor>(ReviewSubscriptions{});
}

void OwnedShards::end_all() {
  for (const Shard shard : all_shards()) {
    if (holds(shard)) end(shard);
  }
}

Time OwnedShards::next_deadline() const {
  const auto now = self_.now();
  auto next = end_of_time;
  for (const auto& owned : shards_) {
    if (!owned) continue;
    if (owned->stage > Stage::serving) return now + timing().check_every / 10;
    for (const auto due : {owned->stage_ends - timing().margin, owned->stage_ends}) {
      if (owned->stage < Stage::serving && due > now) next = std::min(next, due);
    }
  }
  return next;
}

std::string OwnedShards::problem() const {
  const auto is_stuck = [&](const auto& owned) {
    return owned && !owned->failure.empty() && self_.now() >= owned->stage_ends;
  };
  const auto first = std::ranges::find_if(shards_, is_stuck);
  if (first == shards_.end()) return "";
  return fmt::format("{} of its shards cannot be served: {}",
                     std::ranges::count_if(shards_, is_stuck), first->value().failure);
}

void OwnedShards::begin(Shard shard, const ShardRow& row) {
  const auto wait = row.no_wait_needed ? 0ms : timing().lease + timing().margin;
  claims_[shard].reset();
  shards_[shard] = OwnedShard{.epoch = row.epoch,
                              .predecessor = node_.ownership.owner(shard),
                              .stage_ends = std::max(self_.now() + wait, no_takeover_before_),
                              .protected_at = self_.now()};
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

Task<> OwnedShards::ask_for_copies(std::string peer, std::uint64_t founding) {
  if (!asked_for_copies_.insert(peer).second) co_return;
  std::map<Shard, std::uint64_t> epochs;
  for (const Shard shard : all_shards()) {
    if (holds(shard) && shards_[shard]->stage == Stage::comparing)
      epochs[shard] = shards_[shard]->epoch;
  }
  const auto copies = co_await self_.ask_node(peer, ListCopies{}, timing().reply);
  asked_for_copies_.erase(peer);
  if (!copies || copies->by_shard.size() != shard_count) co_return;
  for (const auto& [shard, epoch] : epochs)
    self_.in_background(
        compare(shard, epoch, {peer, copies->store}, copies->by_shard[shard], founding));
  replan_();
}

// A restored table may be from before the cluster was founded again. So of two copies from
// different foundings, one that has all of the other is the newer, whichever the table's is.
Task<> OwnedShards::compare(Shard shard, std::uint64_t epoch, ReplicaId holder, StoredCopy theirs,
                            std::uint64_t founding) {
  const auto note = [&](const StoredCopy& copy) {
    auto& owned = shards_[shard];
    if (!owned || owned->epoch != epoch) return;
    owned->compared_with.insert(holder.node);
    // Among equals, the holder that answered last is the likeliest to be there still.
    if (is_newer(owned->newest, copy, founding)) return;
    owned->newest = copy;
    owned->newest_holder = holder;
  };
  const auto ours = node_.store.head(shard);
  if (theirs.founding == ours.founding || ours.version == Position{}) co_return note(theirs);
  if (node_.store.lineage(shard).covers(theirs.version)) co_return note({});
  if (theirs.version < ours.version || theirs.founding == founding) co_return note(theirs);
  const auto covers =
      co_await self_.ask_node(holder.node, CoversCopy{shard, ours.version}, timing().reply);
  if (!covers) co_return;
  probe<"a copy from a later founding is the newer">(*covers);
  note({theirs.version, *covers ? founding : theirs.founding});
  replan_();
}

// The table may name a copy that has lost writes to a power cut, or was restored from a backup.
// After a handover only the standby can have a newer one.
bool OwnedShards::has_compared(OwnedShard& owned, const ShardRow& row, const LocalView& view) {
  bool answered = true;
  for (const auto& peer : node_.settings().nodes) {
    const auto& name = peer.name;
    if (name == node_.self.name || view.departed.contains(name) ||
        owned.compared_with.contains(name))
      continue;
    const bool reachable = view.reachable.contains(name);
    if (reachable) self_.in_background(ask_for_copies(name, view.founding));
    answered &= !reachable && name != row.standby.node && self_.now() >= owned.stage_ends;
  }
  probe<"a node that may have a newer copy does not answer">(
      !answered && self_.now() >= owned.stage_ends + timing().reply);
  return answered || self_.now() >= owned.stage_ends + timing().reply;
}

// A shard that this node cannot serve, or need not, goes unserved to a node that has as much of it.
std::optional<ShardRow> OwnedShards::give_up(Shard shard, const ShardRow& row,
                                             const LocalView& view) {
  auto& owned = shards_[shard].value();
  if (owned.failure.empty() || self_.now() < owned.stage_ends) return std::nullopt;
  if (leads(shard)) {
    if (view.me.draining || should_hand_over(row, shard, view)) close_for_handover(shard, owned);
    return std::nullopt;
  }
  if (view.usable(row.standby) != nullptr) return passed_on(row, row.standby, /*in_sync=*/true);
  // A takeover leaves the shard with no standby, but its previous owner may be back.
  if (owned.newest.version == node_.store.head(shard).version &&
      view.usable(owned.newest_holder) != nullptr)
    return passed_on(row, owned.newest_holder, /*in_sync=*/true);
  return leaving() ? std::optional{released(row)} : std::nullopt;
}

ShardRow OwnedShards::advance(Shard shard, ShardRow row, const ShardReport& copying,
                              const LocalView& view) {
  const auto& followers = copying.followers;
  auto& owned = shards_[shard].value();
  if (owned.stage < Stage::serving) {
    if (const auto passed = prepare(shard, row, view)) return *passed;
  }
  if (!leads(shard)) return row;

  const auto listed = row.standby;
  row = review_standby(shard, std::move(row), copying, view);
  const auto found = std::ranges::find(followers, row.standby, &FollowerState::replica);
  const auto standby = found == followers.end() ? FollowerState{} : *found;
  const bool moving = should_hand_over(row, shard, view);
  const auto now = self_.now();
  const bool overdue = now >= owned.stage_ends;
  owned.settled &= !moving && row.standby == listed;
  if (owned.stage == Stage::serving) {
    const bool must_go = leaving_by_ && (!has_successor(view) || now >= *leaving_by_);
    if (must_go || (moving && standby.following && standby.lag <= timing().check_every))
      wind_down(shard, owned);
  } else if (owned.stage == Stage::winding_down) {
    if (node_.ownership.busy(shard)) owned.quiet_from = now + time_to_store();
    if (overdue || now >= owned.quiet_from) close_for_handover(shard, owned);
  } else if (owned.stage == Stage::closed && now >= owned.quiet_from) {
    return after_closing(shard, row, found == followers.end() ? nullptr : &*found, view);
  }
  return row;
}

// `standby` is null if it is not being fed.
ShardRow OwnedShards::after_closing(Shard shard, const ShardRow& row, const FollowerState* standby,
                                    const LocalView& view) {
  const auto& owned = shards_[shard].value();
  if (owned.to_overtake && !leaving()) return claim_beyond(shard, row, view.me, *owned.to_overtake);
  if (standby != nullptr && standby->complete)
    return should_hand_over(row, shard, view) ? handed_over(row) : released(row);
  if (standby != nullptr && self_.now() < owned.stage_ends) return row;
  probe<"a handover finds its standby behind or gone">();
  return released(row);
}

// Gives a row only if the shard is to go to another node instead.
std::optional<ShardRow> OwnedShards::prepare(Shard shard, const ShardRow& row,
                                             const LocalView& view) {
  auto& owned = shards_[shard].value();
  const auto now = self_.now();
  const bool waited = now >= owned.stage_ends;
  // An open shard takes no more writes of the previous owner, which may have lost only etcd, or may
  // come back with a newer copy. If it is out of reach, the margin is used to get ready.
  const bool may_be_writing =
      view.reachable.contains(owned.predecessor) || now < no_takeover_before_;
  if (owned.stage == Stage::catching_up &&
      now >= owned.stage_ends - (may_be_writing ? 0ms : timing().margin)) {
    owned.stage = Stage::comparing;
  }
  if (owned.stage == Stage::comparing && has_compared(owned, row, view))
    owned.stage = Stage::opening;
  if (owned.stage == Stage::opening) {
    if (must_pass_on(shard, owned, view)) {
      if (!waited) return std::nullopt;
      auto passed = passed_on(row, owned.newest_holder, /*in_sync=*/false);
      // A restored table names copies that have long been replaced, so the claim gave nothing up.
      if (owned.newest.version.epoch > replaced_[shard].epoch &&
          !names_absent_node(replaced_[shard], view))
        passed.losses = replaced_[shard].losses;
      return passed;
    }
    open(shard, row, view.founding);
  }
  if (owned.stage == Stage::reconciling && !owned.reconciled) self_.in_background(reconcile(shard));
  if (!owned.reconciled || !waited) return give_up(shard, row, view);
  invariant(node_.store.open_epoch(shard) == owned.epoch && row.epoch == owned.epoch,
            "a shard is served in the epoch of its claim");
  log_losses(shard, row);
  owned.stage = Stage::serving;
  node_.ownership.serve(shard, owned.epoch, now);
  node_.tell<SchedulerActor>(StartShard{shard});
  node_.event_signal.raise();
  return std::nullopt;
}

// Three copies from two foundings could pass a claim round for ever, so a copy gives way to an
// earlier version only once.
bool OwnedShards::must_pass_on(Shard shard, const OwnedShard& owned, const LocalView& view) {
  const auto head = node_.store.head(shard);
  if (!is_newer(owned.newest, {head.version, head.founding}, view.founding) ||
      view.departed.contains(owned.newest_holder.node))
    return false;
  if (owned.newest.version > head.version) return true;
  if (gave_way_[shard].first != head.version) gave_way_[shard] = {head.version, owned.epoch};
  return gave_way_[shard].second == owned.epoch;
}

void OwnedShards::open(Shard shard, const ShardRow& row, std::uint64_t founding) {
  auto& owned = shards_[shard].value();
  Result<Nothing> opened;
  if (node_.store.open_epoch(shard) != owned.epoch)
    opened = node_.store.open(shard, owned.epoch, founding);
  if (opened) opened = align_with_clock(node_, shard);
  if (opened && !row.losses.empty())
    opened = retry_gone_feeds(node_.store, shard, row.losses.back().until, self_.now());
  // Until it opens, each node that returns is asked for its copy.
  owned.stage = opened ? Stage::reconciling : Stage::comparing;
  if (!opened) return note_failure(shard, owned, opened.error());
  owned.failure.clear();
}

// Serving waits for this, because etcd may hold a pause that the copy has missed.
Task<> OwnedShards::reconcile(Shard shard) {
  auto& owned = shards_[shard];
  if (std::exchange(owned->reconciling, true)) co_return;
  const auto epoch = owned->epoch;
  const auto in_step = co_await self_.ask(ChangeSubscriptions{shard});
  if (!owned || owned->epoch != epoch) co_return;
  owned->reconciling = false;
  if (!in_step) co_return note_failure(shard, *owned, in_step.error());
  owned->reconciled = true;
  owned->failure.clear();
  replan_();
}

void OwnedShards::note_failure(Shard shard, OwnedShard& owned, const Error& error) {
  if (!std::exchange(owned.failure, error.message).empty()) return;
  spdlog::log(error.code == ErrorCode::out_of_reach ? spdlog::level::debug : spdlog::level::err,
              "shard_not_served shard={} error={}", shard, in_quotes(error.message));
}

// A standby that only lags stays listed, since some second copy is better than none, but not
// at the price of answers that wait for it.
ShardRow OwnedShards::review_standby(Shard shard, ShardRow row, const ShardReport& copying,
                                     const LocalView& view) {
  auto& owned = shards_[shard].value();
  const auto now = self_.now();
  std::vector<ReplicaId> keeping_up;
  std::vector<ReplicaId> in_sync;
  for (const auto& each : copying.followers) {
    if (view.usable(each.replica) == nullptr || view.failing.contains(each.replica.node) ||
        !each.following || each.lag > timing().check_every)
      continue;
    keeping_up.push_back(each.replica);
    if (each.has_all_shown) in_sync.push_back(each.replica);
  }
  const bool away = !row.standby.node.empty() && view.usable(row.standby) == nullptr;
  const auto away_for = time_held(owned.standby_away_since, away, now);
  // A shard that is settled is not looked at every second, so the time of its loss counts too.
  if (std::exchange(owned.had_standby, view.usable(row.standby) != nullptr))
    owned.protected_at = now;
  const auto holding_up = copying.holding_up_since.find(row.standby.node);
  const bool in_the_way = holding_up != copying.holding_up_since.end() &&
                          (away || now >= holding_up->second + timing().presence);
  probe<"a standby is dropped for holding up an answer">(in_the_way);
  const bool lost =
      view.failing.contains(row.standby.node) || in_the_way || away_for >= timing().presence;
  const auto wanted = wanted_standby(row, shard, view);
  owned.settled = !away && (row.standby == wanted || view.usable(wanted) == nullptr);
  owned.next_standby = with_standby(row, wanted, keeping_up, lost).standby;
  return with_standby(std::move(row), wanted, in_sync, lost);
}

void OwnedShards::wind_down(Shard shard, OwnedShard& owned) {
  owned.stage = Stage::winding_down;
  owned.stage_ends = self_.now() + timing().reply;
  owned.quiet_from = self_.now() + time_to_store();
  node_.ownership.set_phase(shard, Ownership::Phase::winding_down);
  node_.tell<SchedulerActor>(StopShard{shard});
}

void OwnedShards::close_for_handover(Shard shard, OwnedShard& owned) {
  stop_work(shard);
  owned.stage = Stage::closed;
  owned.quiet_from = self_.now() + (node_.ownership.in_flight(shard) > 0 ? timing().margin : 0ms);
  owned.stage_ends = self_.now() + timing().reply;
}

}  // namespace serene
