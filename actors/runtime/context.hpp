#pragma once

#include <atomic>
#include <caf/send.hpp>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "actors/runtime/actor_stats.hpp"
#include "actors/runtime/environment.hpp"
#include "actors/runtime/ownership.hpp"
#include "actors/runtime/services.hpp"
#include "storage/store.hpp"

namespace serene {

// A value that any thread may read or replace.
template <class T>
class Shared {
 public:
  T get() const {
    const std::scoped_lock lock{mutex_};
    return value_;
  }

  void set(T value) {
    const std::scoped_lock lock{mutex_};
    value_ = std::move(value);
  }

 private:
  mutable std::mutex mutex_;
  T value_;
};

// Since the node started.
struct Counters {
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::uint64_t> polls = 0;
  std::atomic<std::uint64_t> not_modified = 0;
  std::atomic<std::uint64_t> entries = 0;
  std::atomic<std::uint64_t> errors = 0;
};

// What the actors of one node share. Everything in it is safe to use from any thread.
struct Context {
  Context(Settings all, const std::string& name, Environment surroundings);

  Time now() const { return environment.clock.now(); }
  bool clustered() const { return environment.coordinator != nullptr; }

  // Why the node starts no scheduled work, if it does not.
  std::optional<std::string> blocked_reason() const;

  // Sends a message that has no answer.
  template <class Handle, Message T>
    requires Accepts<Handle, T> && std::is_void_v<typename T::Answer>
  void tell(T message) const {
    if (const auto receiver = services.get<Handle>()) caf::anon_send(receiver, std::move(message));
  }

  const Settings settings;
  const NodeSettings self;
  const Environment environment;
  Services services;
  Store store;
  Ownership ownership;
  ActorStats actor_stats;
  Counters counters;
  Shared<std::set<std::string>> reachable_peers;
  Shared<std::string> coordinator_problem;
  Shared<std::optional<Error>> fatal_error;
  std::atomic<bool> halted = false;  // from here on no actor handles a message
};

// Throws Failure if the settings have no such node.
const NodeSettings& node_named(const Settings& settings, const std::string& name);

}  // namespace serene
