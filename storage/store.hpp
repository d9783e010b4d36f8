#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "model/lineage.hpp"
#include "storage/change.hpp"
#include "storage/disk.hpp"
#include "storage/records.hpp"
#include "storage/shard_head.hpp"

namespace serene {

// The shards on one disk: those this node owns, which are open, and copies of other nodes'. Safe
// to use from any thread. What it shows may not be synced yet, so sync before telling anyone.
class Store {
 public:
  // Raise it, and add a step to migrations.cpp, when an older release would misread the store.
  static constexpr std::uint32_t format_version = 3;

  struct Identity {
    std::uint32_t format = format_version;
    std::uint64_t id = 0;          // new when the disk is wiped or restored
    std::uint64_t cluster_id = 0;  // the id of the store in which its history began, or zero
    bool clustered = false;
    bool restored = false;  // and has not joined or served since
    SERENE_RECORD(format, id, cluster_id, clustered, restored)
  };

  // Hears each write to an open shard, in order and before the next.
  using Observer =
      std::function<void(ShardWrite, std::vector<ScheduledJob> scheduled, bool has_events)>;

  // An empty or restored disk gets the id. Throws Failure if a newer release wrote the disk.
  Store(Disk& disk, std::uint64_t id_if_new, Observer observer = {});

  Disk& disk() const { return disk_; }
  Identity identity() const;
  void set_cluster_id(std::uint64_t cluster_id, bool clustered);

  template <class T>
  std::optional<T> read(Shard shard, Table table, std::string_view name) const {
    const auto bytes = disk_.get(key_of(shard, table, name));
    return bytes ? std::optional{decode<T>(*bytes)} : std::nullopt;
  }

  // Visits the keys that start with `prefix`, leaving out those up to `after`.
  void scan(std::string_view prefix, const Disk::Visit& visit, std::string_view after = {}) const;

  ShardHead head(Shard shard) const;
  // As of one moment.
  Lineage lineage(Shard shard) const;

  // Over the open shards.
  std::uint64_t event_bytes() const { return event_bytes_; }

  // Opens a shard that this node has claimed, for writes. Fails unless the epoch is a later one.
  Result<Nothing> open(Shard shard, std::uint64_t epoch, std::uint64_t founding = 0);
  void close(Shard shard);
  // Nothing if the shard is not open.
  std::optional<std::uint64_t> open_epoch(Shard shard) const;

  // Gives false if the guard did not hold. Fails if the shard is closed or the disk refuses.
  Result<bool> write(Change change);

  // These keep a copy of another node's shard. A copy is always some owner's state at some moment,
  // and never goes back: what does not fit is left out, as the copy's version then shows.
  Result<Nothing> apply_replicated(ShardWrite write);
  // Calls `write`, which must make the whole of the transfer, if the transfer fits.
  Result<Nothing> install(const TransferPart& transfer,
                          const std::function<Result<Nothing>()>& write);
  Result<Nothing> discard(Shard shard, Position if_at);

 private:
  struct Slot {
    mutable std::mutex mutex;
    ShardHead head;
    bool open = false;
  };

  Result<bool> commit(Slot& slot, Change change, ShardHead head);
  void reload_head(Shard shard);

  Disk& disk_;
  Observer observer_;
  PerShard<Slot> slots_;
  std::atomic<std::uint64_t> event_bytes_ = 0;
  std::atomic<bool> clustered_ = false;  // and so keeps a replication log
};

// Erases a copy of a shard, with its replication log.
Batch erasure_of(Shard shard);

}  // namespace serene
