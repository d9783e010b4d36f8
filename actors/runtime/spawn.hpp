#pragma once

#include <caf/scheduler/abstract_coordinator.hpp>

#include "actors/runtime/actor.hpp"

namespace serene {

// Starts actors for one node.
struct Spawner {
  caf::actor_system& system;
  std::shared_ptr<Context> node;
  // For an actor that must not wait its turn behind a thousand feeds being parsed.
  bool own_thread = false;

  template <class T, class... Arguments>
  typename T::Handle spawn(const Arguments&... arguments) const {
    // In virtual time there is only one thread.
    if (own_thread && system.scheduler().detaches_utility_actors()) {
      return system.spawn<T, caf::detached + caf::hidden>(node, arguments...);
    }
    return system.spawn<T, caf::lazy_init + caf::hidden>(node, arguments...);
  }
};

// Each is defined beside its actor, whose class no other file sees.
// No request to the host starts before `quiet_until`.
HostActor spawn_host(const Spawner& spawner, const std::string& host, Time quiet_until);
RobotsActor spawn_robots(const Spawner& spawner);
ServersActor spawn_servers(const Spawner& spawner);
SignerActor spawn_signer(const Spawner& spawner);
PageActor spawn_page(const Spawner& spawner, const std::string& url);
JobActor spawn_image_lookup(const Spawner& spawner, const std::string& name);
IconActor spawn_icon(const Spawner& spawner, const std::string& url);
JobActor spawn_icon_search(const Spawner& spawner, const std::string& feed_url);
HubLeaseActor spawn_hub_lease(const Spawner& spawner, const std::string& token);
FeedActor spawn_feed(const Spawner& spawner, const std::string& url);
SubscriptionsActor spawn_subscriptions(const Spawner& spawner);
SchedulerActor spawn_scheduler(const Spawner& spawner);
JanitorActor spawn_janitor(const Spawner& spawner);
ReplicatorActor spawn_replicator(const Spawner& spawner);
StandbyActor spawn_standby(const Spawner& spawner);
CarrierActor spawn_carrier(const Spawner& spawner);
PeersActor spawn_peers(const Spawner& spawner);
ClusterActor spawn_cluster(const Spawner& spawner);
LeaseActor spawn_lease(const Spawner& spawner);
CommandRouterActor spawn_command_router(const Spawner& spawner);
CommandExecutorActor spawn_command_executor(const Spawner& spawner);
RegistryActor spawn_registry(const Spawner& spawner);
RpcServerActor spawn_rpc_server(const Spawner& spawner);
SupervisorActor spawn_supervisor(const Spawner& spawner);

}  // namespace serene
