#pragma once

#include <optional>

#include "actors/cluster/shard_table.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// The shards that this node owns, each from its claim in the shard table to its release.
class OwnedShards {
 public:
  // `replan` is called when a shard can go on to its next stage.
  OwnedShards(Actor& cluster, std::function<void()> replan)
      : self_{cluster}, node_{cluster.node()}, replan_{std::move(replan)} {}

  // Gives the row with which this process claims a shard.
  ShardRow claim(Shard shard, const ShardRow& row, const LocalView& view);

  // Winds down a shard that is served here, to claim it again in an epoch beyond another copy's.
  void overtake(Shard shard, Position other);
  // Adds the shards whose claims have succeeded, and drops at once those that have moved.
  void apply_table(const ShardTable& table, const Member& me);
  void end_all();

  // Takes a shard to its next stage, and gives the row that the table should now have for it.
  ShardRow advance(Shard shard, ShardRow row, const ShardReport& copying, const LocalView& view);

  // Starts to release every shard. At the deadline a shard is released even without a successor.
  void leave(Time deadline) { leaving_by_ = deadline; }
  bool leaving() const { return leaving_by_.has_value(); }

  bool holds(Shard shard) const { return shards_[shard].has_value(); }
  // Whether the shard is open for writes here, so that it can be replicated to a standby.
  bool leads(Shard shard) const { return holds(shard) && shards_[shard]->stage > Stage::opening; }
  bool serves(Shard shard) const { return holds(shard) && shards_[shard]->stage == Stage::serving; }
  // Whether it is served, and has the standby that it should have, or will once that is back.
  bool is_settled(Shard shard) const { return serves(shard) && shards_[shard]->settled; }

  Time protected_at(Shard shard) const { return shards_[shard]->protected_at; }

  // The follower that is to be listed as the standby once it has all that was shown.
  const ReplicaId& next_standby(Shard shard) const { return shards_[shard]->next_standby; }

  // When a shard is next due for another stage.
  Time next_deadline() const;
  // Why shards that should be served by now are not, or "".
  std::string problem() const;

 private:
  enum class Stage : std::uint8_t {
    catching_up,  // claimed, and still a copy, which takes the previous owner's last writes
    comparing,    // asking the other nodes whether they have a newer copy
    opening,      // they have answered
    reconciling,  // open, until it agrees with etcd and the previous owner's lease has surely ended
    serving,
    winding_down,  // no request starts, and those under way may finish
    closed,        // until the successor has every write
  };

  struct OwnedShard {
    std::uint64_t epoch = 0;
    std::string predecessor;
    Stage stage = Stage::catching_up;
    Time stage_ends;  // a minimum for the stages before `serving`, and a deadline for those after
    std::set<std::string> compared_with;
    StoredCopy newest;  // among those nodes' copies
    ReplicaId newest_holder;
    bool reconciling = false;
    bool reconciled = false;
    bool settled = false;
    bool had_standby = false;  // in reach, at the last plan
    std::string failure;       // why it could not be opened or reconciled
    ReplicaId next_standby;
    std::optional<Position> to_overtake;
    std::optional<Time> standby_away_since;
    Time protected_at;  // when it was claimed, or last had a standby in reach
    Time quiet_from;    // when the shard's last responses will have been stored or cut off
  };

  const Timing& timing() const { return node_.environment.timing; }
  // The time allowed for a response to reach its actor after its request has ended.
  Duration time_to_store() const { return timing().check_every / 2; }

  ShardRow claim_beyond(Shard shard, const ShardRow& row, const Member& me, Position other);
  void wait_out_every_lease();
  void note_epochs(const ShardTable& table);
  void begin(Shard shard, const ShardRow& row);
  void end(Shard shard);
  Task<> ask_for_copies(std::string peer, std::uint64_t founding);
  Task<> compare(Shard shard, std::uint64_t epoch, ReplicaId holder, StoredCopy theirs,
                 std::uint64_t founding);
  bool has_compared(OwnedShard& owned, const ShardRow& row, const LocalView& view);
  std::optional<ShardRow> give_up(Shard shard, const ShardRow& row, const LocalView& view);
  ShardRow after_closing(Shard shard, const ShardRow& row, const FollowerState* standby,
                         const LocalView& view);
  std::optional<ShardRow> prepare(Shard shard, const ShardRow& row, const LocalView& view);
  bool must_pass_on(Shard shard, const OwnedShard& owned, const LocalView& view);
  void open(Shard shard, const ShardRow& row, std::uint64_t founding);
  Task<> reconcile(Shard shard);
  static void note_failure(Shard shard, OwnedShard& owned, const Error& error);
  ShardRow review_standby(Shard shard, ShardRow row, const ShardReport& copying,
                          const LocalView& view);
  void wind_down(Shard shard, OwnedShard& owned);
  void close_for_handover(Shard shard, OwnedShard& owned);
  void stop_work(Shard shard);

  Actor& self_;
  Context& node_;
  std::function<void()> replan_;
  PerShard<std::optional<OwnedShard>> shards_;
  // The epoch of the first claim that is still unanswered. A row that names this process with an
  // earlier epoch comes from a restored etcd.
  PerShard<std::optional<std::uint64_t>> claims_;
  PerShard<ShardRow> replaced_;  // by the latest claim
  // The copy that last gave way to an earlier version, and the epoch of the claim that it passed
  // on.
  PerShard<std::pair<Position, std::uint64_t>> gave_way_;
  PerShard<std::uint64_t> epochs_seen_;
  Time no_takeover_before_;
  std::set<std::string> asked_for_copies_;
  std::optional<Time> leaving_by_;
};

}  // namespace serene
