#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

#include "util/enum_names.hpp"

namespace serene {

enum class Kind : std::uint8_t {
  feed,
  host,
  page,
  icon,
  image_lookup,
  icon_search,
  registry,
  scheduler,
  robots,
  signer,
  command_router,
  command_executor,
  janitor,
  peers,
  cluster,
  replicator,
  standby,
  supervisor,
  rpc_server,
  subscriptions,
  lease,
  hub,
  carrier,
  servers,
};

// In JSON, metrics and logs.
constexpr auto names_of(Kind /*kind*/) {
  return named("feed", "host", "page", "icon", "image_lookup", "icon_search", "registry",
               "scheduler", "robots", "signer", "command_router", "command_executor", "janitor",
               "peers", "cluster", "replicator", "standby", "supervisor", "rpc_server",
               "subscriptions", "lease", "hub", "carrier", "servers");
}

constexpr std::size_t kind_count = names_of(Kind{}).size();

// A node's live actors and what they have done. It is read without asking them, so it also shows
// an actor that is too busy to answer.
class ActorStats {
 public:
  struct Live {
    std::string name;
    std::function<void()> kill;
    std::atomic<std::int64_t> mailbox = 0;
    std::atomic<std::size_t> queued = 0;  // requests that wait at a host
    std::atomic<bool> in_flight = false;
    std::list<Live*>::iterator place;
  };

  struct Totals {
    std::atomic<std::uint64_t> messages = 0;
    std::atomic<std::int64_t> handling_nanoseconds = 0;
    std::atomic<std::uint64_t> restarts = 0;
  };

  void enter(Kind kind, Live& live);
  void leave(Kind kind, Live& live);

  Totals& totals(Kind kind) { return of_kind(kind).totals; }
  // `visit` runs under this kind's lock, so it must not start or stop an actor of the kind.
  void for_each(Kind kind, const std::function<void(const Live&)>& visit);
  bool empty();

  // Makes the actors of a kind fail, or only the one with this name.
  void kill(Kind kind, std::string_view name = {});

 private:
  struct OfKind {
    std::mutex mutex;
    std::list<Live*> alive;
    Totals totals;
  };

  OfKind& of_kind(Kind kind) { return kinds_.at(static_cast<std::size_t>(kind)); }

  std::array<OfKind, kind_count> kinds_;
};

}  // namespace serene
