#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>

#include "messages/cluster_requests.hpp"
#include "messages/requests.hpp"
#include "messages/server_requests.hpp"

// Every actor's typed interface. The compiler refuses a message that its receiver does not list.
namespace serene {

class Actor;

// Runs in the receiver's turn: how timers and other threads get back into an actor.
struct Callback {
  using Answer = void;
  std::function<void(Actor&)> run;
};

template <class T>
concept Message = requires { typename T::Answer; };

template <Message T>
using AnswerTo = Result<typename T::Answer>;

template <Message T>
using Signature =
    std::conditional_t<std::is_void_v<typename T::Answer>, caf::reacts_to<T>,
                       typename caf::replies_to<T>::template with<Result<typename T::Answer>>>;

template <Message... Messages>
using ActorFor = caf::typed_actor<Signature<Callback>, Signature<Messages>...>;

// ---- One for each name, alive only while it has work. The registry starts and addresses them.

// The only way to the network for one host: spacing, robots.txt, pauses and signatures.
using HostActor = ActorFor<Fetch, ReviewControls>;
// One feed's validators, schedule and entries.
using FeedActor =
    ActorFor<RunJob, Subscribe, ForgetFeed, ReviewSettings, Refresh, Pushed, Preview, Check>;
// One article page's verdict and retries.
using PageActor = ActorFor<WantPage>;
// One icon URL's bytes, shared by the feeds that use it.
using IconActor = ActorFor<WantIcon>;
// An entry's image lookup, or a feed's search for its icon.
using JobActor = ActorFor<RunJob>;
// One subscription at a WebSub hub.
using HubLeaseActor = ActorFor<RunJob, VerifyHubLease>;

// ---- One on each node, restarted by the supervisor if it fails.

using RegistryActor = ActorFor<Fetch, ConfirmFetch, ReviewControls, RunJob, Subscribe, ForgetFeed,
                               ReviewSettings, Refresh, Pushed, Preview, Check, VerifyHubLease,
                               WantPage, WantIcon, StopShard, AwaitCapacity>;
// Starts what is due, a few jobs a host at a time.
using SchedulerActor =
    ActorFor<JobsScheduled, StartShard, StopShard, HostResumed, DescribeJobQueue>;
// Keeps the robots.txt of this node's hosts, which are asked on no other node.
using RobotsActor = ActorFor<CheckRobots>;
// Limits the requests to each address, whatever their hosts, and notices a dead link.
using ServersActor = ActorFor<AwaitServer, TurnEnded, NoteOverload, DoubtLink, ExplainServer>;
using SignerActor = ActorFor<Sign, GetKeyDirectory, ListKeys, ExchangeKeys>;
// Splits a command among the nodes concerned and merges their parts.
using CommandRouterActor = ActorFor<RunCommand, Hello>;
// Does this node's part of a command.
using CommandExecutorActor = ActorFor<Serve>;
// The connections to the other nodes.
using PeersActor = ActorFor<CallPeer, ReadClock, AwaitClock>;
// Makes every change of a subscription or a host's controls, and keeps them in step with etcd.
using SubscriptionsActor = ActorFor<ChangeSubscriptions, ReviewSubscriptions>;
// Renews the node's lease, and does nothing else.
using LeaseActor = ActorFor<Announce, Resign>;
// Claims, confirms and hands over shards.
using ClusterActor = ActorFor<EtcdChecked, DescribeCluster, Drain, WriteOff, WhichCluster,
                              EtcdWriteFailed, CopyingHeldUp, ShardsInDoubt>;
// Sends this node's writes to their standbys.
using ReplicatorActor =
    ActorFor<Written, SetFollowers, StopShard, AwaitCopies, DescribeReplication>;
// Keeps copies of other nodes' shards.
using StandbyActor = ActorFor<Replicate, ListCopies, ReadCopy, CoversCopy>;
// Reads other nodes' copies of this node's shards, before they are replaced.
using CarrierActor = ActorFor<CarryFrom>;
// Drops old events and expired records.
using JanitorActor = ActorFor<MakeRoom>;
// Starts the others, and takes no request.
using SupervisorActor = ActorFor<>;

// ---- Between processes

// The one actor that a node publishes. It takes an encoded Envelope and gives an encoded Result, so
// its CAF signature is the same in every release.
using RpcServerActor = caf::typed_actor<caf::replies_to<std::string>::with<std::string>>;

// Sent by number: append only.
using RemoteRequests =
    std::tuple<Hello, RunCommand, Serve, Fetch, WantPage, WantIcon, HostResumed, Sign,
               GetKeyDirectory, ListKeys, ExchangeKeys, Replicate, ListCopies, ConfirmFetch,
               ReadClock, ReadCopy, CoversCopy, WhichCluster, NoteOverload>;

}  // namespace serene

// CAF never serialises these: what leaves the process goes in an Envelope.
namespace caf {

template <serene::Message T>
struct allowed_unsafe_message_type<T> : std::true_type {};

template <class T>
struct allowed_unsafe_message_type<serene::Result<T>> : std::true_type {};

}  // namespace caf
