#pragma once

#include <array>
#include <optional>

#include "actors/cluster/shard_table.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// The shards that this node owns, each from its claim in the shard table to its release.
class OwnedShards {
 public:
  explicit OwnedShards(Actor& cluster) : self_{cluster}, node_{cluster.node()} {}

  // Adds the shards that the table gives to this process, and drops at once those that it does not.
  void apply_table(const ShardTable& table, const Member& me);
  void end_all();

  // Takes a shard to its next stage, and gives the row that the table should now have for it.
  ShardRow advance(Shard shard, ShardRow row, const CopyState& copy, const LocalView& view);

  // Starts to release every shard. At the deadline a shard is released even without a successor.
  void leave(Time deadline) { leaving_by_ = deadline; }
  bool leaving() const { return leaving_by_.has_value(); }

  bool holds(Shard shard) const { return shards_[shard].has_value(); }
  // Whether the shard is open for writes here, so that it can be replicated to a standby.
  bool leads(Shard shard) const {
    return holds(shard) && shards_[shard]->stage > Stage::catching_up;
  }
  bool serves(Shard shard) const { return holds(shard) && shards_[shard]->stage == Stage::serving; }
  // Whether a handover is under way, during which the cluster actor checks etcd more often.
  bool in_transit() const;

 private:
  enum class Stage : std::uint8_t {
    catching_up,  // claimed, and still taking the previous owner's writes
    waiting,      // open, until the previous owner's lease has surely ended
    reconciling,  // reading its subscriptions and pauses from etcd
    serving,
    winding_down,  // no request starts, and those under way may finish
    closed,        // until the successor has every write
  };

  struct OwnedShard {
    std::uint64_t epoch = 0;
    std::string predecessor;
    Stage stage = Stage::catching_up;
    Time stage_ends;  // a minimum for the stages before `serving`, and a deadline for those after
    bool in_etcd = false;
    bool open_failed = false;
    Time copy_last_good;
    Time quiet_from;  // when the shard's last responses will have been stored or cut off
  };

  // The time allowed for a response to reach its actor after its transfer has ended.
  Duration time_to_store() const { return node_.environment.timing.check_every / 2; }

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
