#pragma once

#include <array>
#include <optional>

#include "actors/cluster/shard_table.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// This node's terms of ownership, each from a claim in the table to its release:
// following -> waiting -> reconciling -> serving -> winding down -> sealed.
class OwnedShards {
 public:
  explicit OwnedShards(Actor& cluster) : self_{cluster}, node_{cluster.node()} {}

  // Begins the terms that the table gives this process, and ends at once those it does not.
  void apply_table(const ShardTable& table, const Member& me);
  void end_all();

  // Moves a term on, and gives its row as the table should now have it.
  ShardRow advance(Shard shard, ShardRow row, const CopyState& copy, const LocalView& view);

  // From here on every shard is let go, by the deadline even if no peer has taken it.
  void leave(Time deadline) { leaving_by_ = deadline; }
  bool leaving() const { return leaving_by_.has_value(); }

  bool holds(Shard shard) const { return shards_[shard].has_value(); }
  // Its copy has stopped following the last owner, and may be copied in turn.
  bool leads(Shard shard) const { return holds(shard) && shards_[shard]->stage > Stage::following; }
  bool serves(Shard shard) const { return holds(shard) && shards_[shard]->stage == Stage::serving; }
  // A handover is under way, which is worth checking on often.
  bool in_transit() const;

 private:
  enum class Stage : std::uint8_t {
    following,
    waiting,
    reconciling,
    serving,
    winding_down,
    closed
  };

  struct OwnedShard {
    std::uint64_t epoch = 0;
    std::string predecessor;
    Stage stage = Stage::following;
    Time stage_ends;  // at the earliest before serving, and afterwards at the latest
    bool in_etcd = false;
    bool open_failed = false;
    Time copy_last_good;
    Time quiet_from;  // by when the last responses are stored, or the transfers have been cut off
  };

  // From the end of a transfer until its response has been parsed and written.
  Duration time_to_store() const { return node_.world.timing.check_every / 2; }

  void begin(Shard shard, const ShardRow& row);
  void end(Shard shard);
  void open(Shard shard, OwnedShard& owned);
  void reconcile_next();
  void wind_down(Shard shard, OwnedShard& owned);
  void close_for_handover(Shard shard, OwnedShard& owned);
  void stop_work(Shard shard);

  Actor& self_;
  Context& node_;
  std::array<std::optional<OwnedShard>, shard_count> shards_;
  bool reconciling_ = false;
  std::optional<Time> leaving_by_;
};

}  // namespace serene
