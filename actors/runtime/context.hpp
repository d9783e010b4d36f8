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
#include "actors/runtime/signal.hpp"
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

  // Why the node starts no scheduled work, if it does not. It is ready when there is no reason.
  std::optional<std::string> blocked_reason() const;

  // From here on, the janitor drops acknowledged events before their retention is over.
  bool log_is_nearly_full() const {
    return store.event_bytes() >= settings.events.disk_budget / 10 * 9;
  }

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
  Signal event_signal{environment.incarnation};  // raised when there may be more events to read
  std::atomic<bool> room_requested = false;  // the janitor knows that the event log is nearly full
  Shared<std::string> log_holder;            // who keeps the janitor from making room in it
  Shared<std::string> signer_problem;
  Shared<std::string> supervisor_problem;
  Shared<std::string> coordinator_problem;
  Shared<std::optional<Error>> fatal_error;
  std::atomic<bool> halted = false;  // from here on no actor handles a message
};

// Throws Failure if the settings have no such node.
const NodeSettings& node_named(const Settings& settings, const std::string& name);

}  // namespace serene
