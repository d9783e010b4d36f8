#include "actors/replication/copy_pages.hpp"
#include "actors/replication/receiver.hpp"
#include "actors/runtime/spawn.hpp"

namespace serene {
namespace {

constexpr Duration longest_pause_in_transfer = 2min;

// Keeps copies of other nodes' shards, and confirms only what it has synced.
class Standby : public TypedActor<Standby, StandbyActor> {
 public:
  Standby(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::standby} {}

  void start() override { in_background(keep_trimming_logs()); }

  Task<Result<Replicated>> on(Replicate message) {
    if (!message.parts.empty() && !message.parts.back().last)
      stall_check_.set(now() + longest_pause_in_transfer);
    auto answer = receiver_.receive(std::exchange(message, {}));
    if (!answer) co_return answer;
    if (const auto safe = co_await synced(); !safe) co_return fail(safe.error());
    co_return answer;
  }

  StoredCopies on(ListCopies /*list*/) {
    StoredCopies copies{node().store.identity().id};
    for (const Shard shard : all_shards()) {
      // In this order, a copy that is said to be closed has its owner's last write.
      const bool open = node().store.open_epoch(shard).has_value();
      const auto head = node().store.head(shard);
      copies.by_shard.push_back({head.version, head.founding, open});
    }
    return copies;
  }

  Result<CopyPage> on(const ReadCopy& request) {
    return read_copy(node().store, request, node().environment.replication);
  }

  Task<Result<bool>> on(CoversCopy copy) {
    const bool covers = node().store.lineage(copy.shard).covers(copy.version);
    co_return co_await synced() && covers;
  }

 private:
  Task<> keep_trimming_logs() {
    while (true) {
      receiver_.trim_logs();
      co_await sleep(node().environment.replication.log_retention);
    }
  }

  void drop_stalled_transfers() {
    if (receiver_.drop_stalled_transfers()) stall_check_.set(now() + longest_pause_in_transfer);
  }

  Receiver receiver_{node().store, node().environment.replication};
  Alarm stall_check_{*this, [this] { drop_stalled_transfers(); }};
};

}  // namespace

StandbyActor spawn_standby(const Spawner& spawner) {
  return spawner.spawn<Standby>();
}

}  // namespace serene
