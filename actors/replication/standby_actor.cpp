#include "actors/replication/copy_pages.hpp"
#include "actors/replication/receiver.hpp"
#include "actors/replication/spawn.hpp"

namespace serene {
namespace {

constexpr Duration longest_pause_in_transfer = 2min;

// Keeps copies of other nodes' shards, and confirms only what it has synced.
class Standby : public TypedActor<Standby, StandbyActor> {
 public:
  Standby(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::standby} {}

  void start() override { trim_logs(); }

  void on(Replicate message, const Respond<Replicated>& respond) {
    if (!message.parts.empty() && !message.parts.back().last)
      stall_check_.set(now() + longest_pause_in_transfer);
    auto answer = receiver_.receive(std::move(message));
    if (!answer) return respond(std::move(answer));
    when_synced([respond, answer = std::move(answer)](const Result<Nothing>& synced) {
      respond(synced.and_then([&](Nothing) { return answer; }));
    });
  }

  void on(ListCopies /*list*/, const Respond<StoredCopies>& respond) {
    StoredCopies copies{node().store.identity().id};
    for (const Shard shard : all_shards()) {
      // In this order, a copy that is said to be closed has its owner's last write.
      const bool open = node().store.open_epoch(shard).has_value();
      const auto head = node().store.head(shard);
      copies.by_shard.push_back({head.version, head.founding, open});
    }
    respond(std::move(copies));
  }

  void on(const ReadCopy& request, const Respond<CopyPage>& respond) {
    respond(read_copy(node().store, request, node().environment.replication));
  }

  void on(const CoversCopy& copy, const Respond<bool>& respond) {
    when_synced([respond, covers = node().store.lineage(copy.shard).covers(copy.version)](
                    const Result<Nothing>& synced) { respond(synced && covers); });
  }

 private:
  void trim_logs() {
    receiver_.trim_logs();
    after(node().environment.replication.log_retention, [this] { trim_logs(); });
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
