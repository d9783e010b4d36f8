#pragma once

#include <string>

#include "actors/runtime/actor.hpp"

// Starts each kind of actor. The classes themselves are private to their files.
namespace serene {

// No request to the host starts before `quiet_until`.
HostActor spawn_host(const Nursery& nursery, const std::string& host, Time quiet_until);
FeedActor spawn_feed(const Nursery& nursery, const std::string& url);
PageActor spawn_page(const Nursery& nursery, const std::string& url);
IconActor spawn_icon(const Nursery& nursery, const std::string& url);
ErrandActor spawn_wish(const Nursery& nursery, const std::string& name);
ErrandActor spawn_icon_search(const Nursery& nursery, const std::string& feed_url);

RegistryActor spawn_registry(const Nursery& nursery);
SchedulerActor spawn_scheduler(const Nursery& nursery);
RobotsActor spawn_robots(const Nursery& nursery);
SignerActor spawn_signer(const Nursery& nursery);
ControlActor spawn_control(const Nursery& nursery);
ClerkActor spawn_clerk(const Nursery& nursery);
QuietActor spawn_janitor(const Nursery& nursery);
LinksActor spawn_links(const Nursery& nursery);
ClusterActor spawn_cluster(const Nursery& nursery);
ReplicatorActor spawn_replicator(const Nursery& nursery);
StandbyActor spawn_standby(const Nursery& nursery);
DoorActor spawn_door(const Nursery& nursery);
QuietActor spawn_supervisor(const Nursery& nursery);

}  // namespace serene
