#pragma once

#include <atomic>
#include <caf/send.hpp>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "actors/runtime/actor_stats.hpp"
#include "actors/runtime/cluster_clock.hpp"
#include "actors/runtime/environment.hpp"
#include "actors/runtime/health.hpp"
#include "actors/runtime/open_requests.hpp"
#include "actors/runtime/ownership.hpp"
#include "actors/runtime/request_log.hpp"
#include "actors/runtime/services.hpp"
#include "actors/runtime/signal.hpp"
#include "model/instruction.hpp"
#include "storage/store.hpp"
#include "util/histogram.hpp"

namespace serene {

// A value that any thread may read or change.
template <class T>
class Shared {
 public:
  T get() const {
    const std::scoped_lock lock{mutex_};
    return value_;
  }

  void update(const auto& edit) {
    const std::scoped_lock lock{mutex_};
    edit(value_);
  }

 private:
  mutable std::mutex mutex_;
  T value_;
};

// Keeps every version, since any thread may still be reading one.
class LiveSettings {
 public:
  explicit LiveSettings(Settings first) { set(std::move(first)); }

  const Settings& get() const { return *current_; }
  // Only the command executor calls it.
  void set(Settings next) { current_ = &versions_.emplace_back(std::move(next)); }

 private:
  std::list<Settings> versions_;
  std::atomic<const Settings*> current_ = nullptr;
};

// Since the node started.
struct Counters {
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::uint64_t> polls = 0;
  std::atomic<std::uint64_t> not_modified = 0;
  std::atomic<std::uint64_t> entries = 0;
  std::atomic<std::uint64_t> errors = 0;
  std::atomic<std::uint64_t> hub_leases = 0;
  std::atomic<std::uint64_t> hub_pushes = 0;
  std::atomic<std::uint64_t> hub_failures = 0;
  std::array<std::atomic<std::uint64_t>, names_of(ErrorCode{}).size()> errors_by_code{};
  Histogram request_time{{10ms, 50ms, 100ms, 250ms, 500ms, 1s, 2500ms, 5s, 15s, 60s}};
  Histogram entry_delay{{1min, 5min, 15min, 30min, 1h, 2h, 4h, 12h, 24h, 168h}};
};

struct KnownTokens {
  Instructions instructions;
  std::optional<Time> current_at;  // it has every change that was acknowledged by then
  bool saved = true;
  std::map<std::string, Time> used_at;  // by digest
  SERENE_FIELDS(instructions, current_at, used_at)
};

// What the actors of one node share. Everything in it is safe to use from any thread.
class Context {
 public:
  Context(Settings all, const std::string& name, Environment surroundings);

  // A reference stays good after a reload, and shows the settings from before.
  const Settings& settings() const { return live_settings.get(); }

  // The same on every node of a cluster, whatever their machines' clocks say.
  Time now() const { return clock.now(); }
  bool clustered() const { return environment.coordinator != nullptr; }

  // Why the node starts no scheduled work, if it does not.
  std::optional<std::string> blocked_reason() const;
  // What is wrong with its own machine or link, so that another node could do the work better.
  std::optional<std::string> machine_problem() const;

  // Its `blocked_reason`, or what else keeps it from doing all its work. It is ready when there is
  // no trouble.
  std::optional<std::string> trouble() const;

  // From here on, the janitor drops acknowledged events before their retention is over.
  bool log_is_nearly_full() const {
    return store.event_bytes() >= settings().events.disk_budget / 10 * 9;
  }

  // From here on no actor handles a message.
  void halt() { halted_ = true; }
  bool halted() const { return halted_; }

  // Sends a message that has no answer.
  template <class Handle, Message T>
    requires Accepts<Handle, T> && std::is_void_v<typename T::Answer>
  void tell(T message) const {
    if (const auto receiver = services.get<Handle>()) caf::anon_send(receiver, std::move(message));
  }

  LiveSettings live_settings;
  const NodeSettings self;
  const Environment environment;
  ClusterClock clock{environment.clock};
  Health health;
  Services services;
  Store store;
  Ownership ownership;
  OpenRequests open_requests;
  ActorStats actor_stats;
  Counters counters;
  RequestLog request_log;
  Shared<KnownTokens> tokens;
  Signal event_signal{environment.incarnation};  // raised when there may be more events to read

 private:
  std::atomic<bool> halted_ = false;
};

// Throws Failure if the settings have no such node.
const NodeSettings& node_named(const Settings& settings, const std::string& name);

}  // namespace serene
