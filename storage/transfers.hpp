#pragma once

#include <memory>
#include <optional>

#include "storage/replication_log.hpp"
#include "storage/store.hpp"

// How a copy that cannot follow its owner's writes is brought up to date, a part at a time.
namespace serene {

// Where the copy in this store parts from its owner's history.
Divergence divergence_of(const Store& store, Shard shard, const History& owners,
                         std::size_t most_key_bytes);

// The shard as it stood when the transfer began: the keys in which the copy differs if both logs
// reach back far enough, and otherwise a snapshot.
class OutgoingTransfer {
 public:
  OutgoingTransfer(const Store& store, Shard shard, const Divergence& copy,
                   std::size_t most_key_bytes);

  Shard shard() const { return next_.shard; }
  Position version() const { return next_.version; }

  // About so many bytes, and at least one key. Not to be called after the last part.
  TransferPart next_part(std::size_t bytes);

 private:
  void read_changed_keys(TransferPart& part, std::size_t bytes);
  void read_snapshot(TransferPart& part, std::size_t bytes);

  std::unique_ptr<Readable> view_;
  TransferPart next_;
  replication_log::Keys changed_keys_;
  std::string snapshot_from_;
};

// Gathers the parts on disk, so that the old copy stays whole until the last one replaces it.
class IncomingTransfer {
 public:
  explicit IncomingTransfer(Store& store) : store_{store} {}

  // A part that does not follow the one before is dropped, and so is a transfer that no longer fits
  // the copy. The copy's version then shows that nothing was installed.
  Result<Nothing> take(TransferPart part);

 private:
  Result<Nothing> install_whole(TransferPart part);

  Store& store_;
  std::unique_ptr<StagedWrite> staged_;
  TransferPart awaited_;
};

}  // namespace serene
