#pragma once

#include "actors/runtime/actor.hpp"
#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/expiry.hpp"
#include "actors/subscriptions/reconcile.hpp"
#include "base/log_throttle.hpp"

namespace serene {

// One shard's instructions, in etcd and in the store. Only one of its calls may be
// under way at a time. After any failure it is no longer `in_step`, since etcd may have made the
// write.
class ShardRecords {
 public:
  ShardRecords(Actor& self, Shard shard, LogThrottle& log)
      : self_{self}, node_{self.node()}, shard_{shard}, log_{log} {}

  // Whether the store is known to agree with etcd, under the shard's current epoch.
  bool in_step() const;
  // Compares the fence as etcd now has it with the one that this node last wrote.
  void review(const std::string& fence);

  // Brings them into step, and fences off the writes of earlier owners and earlier attempts.
  void reconcile(const Then<Nothing>& then);

  // These need them to be in step.
  void change(const Instructions& instructions, Source source, const Then<Nothing>& then);
  void expire(Expiry expiry, const Then<Nothing>& then);

 private:
  using Rows = etcd_records::Rows;
  using Writes = etcd_records::Writes;

  // Goes on with a result, unless it is an error or the shard has moved since the call began.
  template <class T>
  Then<T> step(const Then<Nothing>& then, std::function<void(T)> next);

  void read_all(std::vector<Coordinator::Range> ranges, Rows rows, const Then<Rows>& then);
  void read_changes(Reconciliation how, const EtcdProgress& progress, const Then<Nothing>& then);
  void correct(Reconciliation how, const Rows& rows, const Then<Nothing>& then);
  void commit(Writes writes, const Instructions& instructions, Source source, Change last,
              const Then<Nothing>& then);
  void write_next(const std::shared_ptr<Writes>& writes, const Then<Nothing>& then);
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
