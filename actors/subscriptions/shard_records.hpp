#pragma once

#include "actors/runtime/actor.hpp"
#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/expiry.hpp"
#include "actors/subscriptions/reconcile.hpp"
#include "util/log_throttle.hpp"

namespace serene {

// One shard's instructions, in etcd and in the store. Only one of its calls may be
// under way at a time. They throw Failure, and it is then no longer `in_step`, since etcd may have
// made the write.
class ShardRecords {
 public:
  ShardRecords(Actor& self, Shard shard, LogThrottle& log)
      : self_{self}, node_{self.node()}, shard_{shard}, log_{log} {}

  // Whether the store is known to agree with etcd, under the shard's current epoch.
  bool in_step() const;
  // Compares the fence as etcd now has it with the one that this node last wrote.
  void review(const std::string& fence);

  // Brings them into step, and fences off the writes of earlier owners and earlier attempts.
  Task<> reconcile();

  // These need them to be in step.
  Task<> change(const Instructions& instructions, Source source);
  Task<> expire(Expiry expiry);

 private:
  using Rows = etcd_records::Rows;
  using Writes = etcd_records::Writes;

  void require_same_epoch() const;
  Task<Rows> read_all(Coordinator::Range range);
  Task<> read_fence();
  std::vector<Coordinator::Range> ranges_for(Reconciliation how,
                                             const EtcdProgress& progress) const;
  Writes writes_for(Corrections& corrections, const Rows& rows) const;
  Task<> commit(Writes writes, const Instructions& instructions, Source source, Change last);
  Task<> write_fenced(Writes writes);

  const EtcdSettings& etcd() const { return node_.settings().etcd; }

  Actor& self_;
  Context& node_;
  Shard shard_;
  LogThrottle& log_;
  std::uint64_t epoch_ = 0;
  std::size_t rows_per_read_ = 5'000;
  bool in_step_ = false;
  etcd_records::Fence fence_;
  std::int64_t fence_revision_ = 0;
  Position stored_mark_;  // as of the last reconciliation; a refill must pass it
  std::optional<std::uint64_t> next_generation_;  // while etcd is being filled from the store
};

}  // namespace serene
