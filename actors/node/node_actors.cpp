#include "actors/node/node_actors.hpp"

#include "actors/host/controls.hpp"
#include "actors/jobs/shard_clock.hpp"
#include "actors/runtime/spawn.hpp"
#include "storage/migrations.hpp"

namespace serene {
namespace {

// A single node owns every shard for good: the store's lock keeps any other process out.
void own_everything(Context& node) {
  auto& store = node.store;
  if (store.identity().clustered) {
    throw Failure{ErrorCode::bad_config,
                  "the store in " + node.self.data.string() +
                      " belongs to a cluster and holds only a part of it; set [cluster] etcd"};
  }
  const auto identity = store.identity();
  store.set_cluster_id(identity.cluster_id != 0 ? identity.cluster_id : identity.id, false);
  ControlsByHost controls;
  for (const Shard shard : all_shards()) {
    value_or_throw(store.open(shard, next_epoch(store.head(shard).version.epoch, node.now())));
    value_or_throw(align_with_clock(node, shard));
    controls.merge(controls_in(store, shard));
  }
  controls = by_host(controls, node.settings());
  for (const Shard shard : all_shards()) {
    const auto epoch = store.head(shard).version.epoch;
    value_or_throw(replace_controls(store, shard, controls));
    node.ownership.set_owner(shard, node.self.name);
    node.ownership.grant(shard, epoch);
    node.ownership.serve(shard, epoch, node.now());
  }
  node.ownership.confirm_until(end_of_time);
}

}  // namespace

NodeActors::NodeActors(caf::actor_system& system, Settings settings, const std::string& name,
                       Environment environment) {
  migrate(environment.disk);
  node_ = std::make_shared<Context>(std::move(settings), name, std::move(environment));
  if (!node_->clustered()) own_everything(*node_);
  supervisor_ = spawn_supervisor({system, node_, /*own_thread=*/true});
  rpc_server_ = spawn_rpc_server({system, node_, /*own_thread=*/true});
  post([](Actor& supervisor) { supervisor.start(); });
}

void NodeActors::post(std::function<void(Actor&)> callback) const {
  Actor::post(caf::actor_cast<caf::strong_actor_ptr>(supervisor_), {std::move(callback)});
}

void NodeActors::halt() {
  node_->halt();
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    node_->actor_stats.kill(static_cast<Kind>(kind));
  }
  node_->services.clear();
}

}  // namespace serene
