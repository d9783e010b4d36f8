#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

namespace serene {

// The node's one budget of response bytes (R16), from their arrival until their reader lets go.
// Half-read bodies could fill it and wait on each other for ever, so one of them at a time, the
// leader, may pass the limit. Memory is thus bounded by the limit, the overdraft, one body, and an
// allowance for each transfer. Safe to use from any thread.
class ByteBudget {
 public:
  using TransferId = std::uint64_t;

  // A transfer can stop only between reads, and one read may decompress to any size.
  static constexpr std::uint64_t overdraft = 32'000'000;
  // Never refused, so that others' overdraft pauses a small body and does not fail it.
  static constexpr std::uint64_t allowance = 128'000;
  // Larger bodies get half the budget, so that a few giants cannot hold up ordinary feeds.
  static constexpr std::uint64_t ordinary_body = 1'000'000;

  explicit ByteBudget(std::uint64_t limit) : limit_{limit} {}

  TransferId new_id() { return next_id_++; }

  bool has_room() const { return used() < limit_; }

  // Whether a transfer that holds so many bytes should read on. May make it the leader.
  bool may_read(TransferId id, std::uint64_t held) {
    const std::scoped_lock lock{mutex_};
    if (used() < (held > ordinary_body ? limit_ / 2 : limit_)) return true;
    if (!leader_) leader_ = id;
    // A giant also waits for the giants that have arrived, or together they would fill the budget.
    const bool room = has_room() && (held <= ordinary_body || *delivered_ < limit_ / 4);
    return leader_ == id && (room || *delivered_ == 0);
  }

  // Adds to what a transfer holds, unless the overdraft is spent too.
  bool take(TransferId id, std::uint64_t held, std::uint64_t bytes) {
    const std::scoped_lock lock{mutex_};
    if (leader_ != id && held + bytes > allowance && used() + bytes > limit_ + overdraft) {
      if (leader_) return false;
      leader_ = id;
    }
    receiving_ += bytes;
    return true;
  }

  void end_transfer(TransferId id, std::uint64_t held) {
    const std::scoped_lock lock{mutex_};
    receiving_ -= held;
    if (leader_ == id) leader_.reset();
  }

  // Counts a finished body until the result goes, on any thread and even after the budget has.
  std::shared_ptr<void> share_for(std::uint64_t bytes) {
    *delivered_ += bytes;
    return {delivered_.get(), [delivered = delivered_, bytes](void*) { *delivered -= bytes; }};
  }

 private:
  std::uint64_t used() const { return receiving_ + *delivered_; }

  std::uint64_t limit_;
  std::atomic<TransferId> next_id_ = 0;
  std::atomic<std::uint64_t> receiving_ = 0;
  std::shared_ptr<std::atomic<std::uint64_t>> delivered_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
  std::mutex mutex_;
  std::optional<TransferId> leader_;  // guarded by mutex_
};

}  // namespace serene
