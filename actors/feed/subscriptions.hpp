#pragma once

#include <map>
#include <string>
#include <vector>

#include "actors/runtime/actor.hpp"

// Subscriptions and operators' pauses as etcd holds them, so that they outlive any disk.
namespace serene::subscriptions {

using EtcdWrites = Coordinator::Transaction;

EtcdWrites subscribe(const Context& node, const Url& feed, const Subscription& subscription);
EtcdWrites unsubscribe(const Context& node, const Url& feed);
// Without a time it lifts the pause.
EtcdWrites pause(const Context& node, const std::string& host, std::optional<Time> until);

void append(EtcdWrites& writes, const EtcdWrites& more);

// Succeeds at once on a single node. Fails if ownership has lapsed by the time of the write, since
// a successor may already have read etcd without it.
void write(Actor& self, EtcdWrites writes, const Then<Nothing>& then);

std::string feeds_prefix(const EtcdSettings& etcd, Shard shard);
std::string pauses_prefix(const EtcdSettings& etcd);

// Each host with the time that its pause ends, from the rows under `pauses_prefix`.
std::map<std::string, Time> pauses_in(const EtcdSettings& etcd,
                                      const std::vector<Coordinator::Row>& rows);

// From the value of a key under `feeds_prefix`.
Subscription subscription_in(std::string_view value);

}  // namespace serene::subscriptions
