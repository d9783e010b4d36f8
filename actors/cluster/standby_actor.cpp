#include <algorithm>

#include "actors/cluster/spawn.hpp"

namespace serene {
namespace {

// Keeps copies of other nodes' shards, and confirms only what it has synced.
class Standby : public TypedActor<Standby, StandbyActor> {
 public:
  Standby(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::standby} {}

  void on(const ReplicateWrites& batch, const Respond<std::vector<Position>>& respond) {
    auto& store = node().store;
    if (batch.store != store.identity().id) {
      return respond(fail(ErrorCode::out_of_reach, "the standby has another store now"));
    }
    for (const auto& write : batch.writes) {
      if (const auto applied = store.apply_replicated(write); !applied)
        return respond(fail(applied.error()));
    }
    std::vector<Position> versions;
    versions.reserve(batch.shards.size());
    for (const Shard shard : batch.shards) versions.push_back(store.head(shard).version);
    when_synced([respond, versions](const Result<Nothing>& synced) {
      respond(synced.map([&](Nothing) { return versions; }));
    });
  }

  void on(ReceiveSnapshot message, const Respond<Nothing>& respond) {
    auto& part = message.part;
    if (message.index == 0) arriving_[part.shard] = {{part.shard, part.before}};
    const auto found = arriving_.find(part.shard);
    if (found == arriving_.end() || found->second.snapshot.before != part.before ||
        found->second.parts++ != message.index) {
      return respond(fail(ErrorCode::out_of_reach, "a part of the snapshot is missing"));
    }
    std::ranges::move(part.batch, std::back_inserter(found->second.snapshot.batch));
    if (!message.last) {
      drop_if_abandoned(part.shard, part.before, found->second.parts);
      return respond(Nothing{});
    }
    const auto version = node().store.replace(arriving_.extract(found).mapped().snapshot);
    respond(version.and_then([&](Position now_at) -> Result<Nothing> {
      if (now_at == part.before) return Nothing{};
      return fail(ErrorCode::out_of_reach, "the standby holds a later version of the shard");
    }));
  }

 private:
  // A snapshot's parts are gathered in memory, so that the old copy stays whole until the last.
  struct Arriving {
    ShardWrite snapshot;
    std::uint32_t parts = 0;
  };

  void drop_if_abandoned(Shard shard, Position version, std::uint32_t parts) {
    after(2min, [=, this] {
      std::erase_if(arriving_, [&](const auto& each) {
        return each.first == shard && each.second.snapshot.before == version &&
               each.second.parts == parts;
      });
    });
  }

  std::map<Shard, Arriving> arriving_;
};

}  // namespace

StandbyActor spawn_standby(const Spawner& spawner) {
  return spawner.spawn<Standby>();
}

}  // namespace serene
