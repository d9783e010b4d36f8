#pragma once

#include <map>

#include "messages/cluster_requests.hpp"
#include "storage/transfers.hpp"

namespace serene {

// The follower's side of copying. Messages may be lost or repeated, or come from an earlier owner:
// the store takes only what fits.
class Receiver {
 public:
  Receiver(Store& store, const ReplicationLimits& limits) : store_{store}, limits_{limits} {}

  // Sync the store before the answer is sent.
  Result<Replicated> receive(Replicate message);

  // Drops the transfers that have had no part since the last call. Gives true if any is left.
  bool drop_stalled_transfers();
  // Drops what each shard, this node's own too, had logged by the last call.
  void trim_logs();

 private:
  struct Incoming {
    IncomingTransfer transfer;
    bool stalled = false;
  };

  Store& store_;
  ReplicationLimits limits_;
  std::map<Shard, Incoming> incoming_;
  PerShard<Position> logged_at_last_trim_;
  PerShard<Position> trimmed_to_;
};

}  // namespace serene
