#pragma once

#include <deque>

#include "storage/memory_disk.hpp"
#include "tests/simulation/world.hpp"

namespace serene::simulation {

// A process's view of a disk. Writes reach `platter` when they are synced, or a while later.
class VolatileDisk final : public MemoryDisk {
 public:
  VolatileDisk(Process& process, MemoryDisk& platter) : process_{process}, platter_{platter} {
    copy(platter, *this);
  }

  Result<Nothing> write(const Batch& batch) override {
    if (!process_.alive()) return Nothing{};
    if (const auto reason = blocked_reason()) return fail(ErrorCode::unavailable, *reason);
    flush_until(now() - unasked_sync);
    unsynced_.emplace_back(now(), batch);
    return MemoryDisk::write(batch);
  }

  void sync(Synced done) override {
    auto& world = process_.world();
    const auto takes = world.dice.between(1ms, world.dice.percent(5) ? world.slowest_sync : 20ms);
    process_.after(takes, [this, asked = now(), done] {
      if (const auto reason = blocked_reason()) return done(fail(ErrorCode::unavailable, *reason));
      flush_until(asked);
      done(Nothing{});
    });
  }

  std::optional<std::string> blocked_reason() const override {
    if (!process_.outages().disk) return std::nullopt;
    return "the disk is full";
  }

  // As the process dies. A power cut loses some of the latest writes; gives how many.
  std::size_t close(bool power_cut) {
    flush_until(power_cut ? now() - unasked_sync : now());
    const auto lost = unsynced_.empty() ? 0 : 1 + process_.world().dice.below(unsynced_.size());
    unsynced_.resize(unsynced_.size() - lost);
    flush_until(now());
    erase(*this);
    return lost;
  }

  static void copy(const MemoryDisk& from, MemoryDisk& to) {
    Batch everything{{Operation::Kind::erase_range, "", beyond_every_key}};
    from.scan("", beyond_every_key, [&](std::string_view key, std::string_view value) {
      everything.push_back({Operation::Kind::put, std::string{key}, std::string{value}});
      return true;
    });
    std::ignore = to.MemoryDisk::write(everything);
  }

  static void erase(MemoryDisk& disk) {
    std::ignore = disk.MemoryDisk::write({{Operation::Kind::erase_range, "", beyond_every_key}});
  }

 private:
  static constexpr Duration unasked_sync = 500ms;
  static constexpr auto beyond_every_key = "\xff\xff\xff\xff";

  Time now() const { return process_.world().now(); }

  void flush_until(Time time) {
    for (; !unsynced_.empty() && unsynced_.front().first <= time; unsynced_.pop_front()) {
      std::ignore = platter_.write(unsynced_.front().second);
    }
  }

  Process& process_;
  MemoryDisk& platter_;
  std::deque<std::pair<Time, Batch>> unsynced_;
};

}  // namespace serene::simulation
