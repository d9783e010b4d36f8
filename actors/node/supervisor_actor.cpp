#include <spdlog/spdlog.h>

#include <set>

#include "actors/runtime/spawn.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

// Keeps an actor that fails as it starts from using a whole core.
constexpr Duration restart_delay = 1s;

// Starts a node's services, and restarts any that fails. Their work is on disk.
class Supervisor : public TypedActor<Supervisor, SupervisorActor> {
 public:
  Supervisor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::supervisor} {
    set_down_handler(
        [this](const caf::down_msg& down) { in_background(restart(down.source.id())); });
  }

  void start() override {
    keep(Kind::registry, spawn_registry);
    keep(Kind::robots, spawn_robots);
    keep(Kind::servers, spawn_servers);
    keep(Kind::signer, spawn_signer);
    keep(Kind::command_executor, spawn_command_executor);
    keep(Kind::command_router, spawn_command_router);
    keep(Kind::subscriptions, spawn_subscriptions);
    keep(Kind::scheduler, spawn_scheduler);
    keep(Kind::janitor, spawn_janitor);
    if (node().clustered()) {
      keep(Kind::peers, spawn_peers);
      keep(Kind::standby, spawn_standby);
      keep(Kind::replicator, spawn_replicator);
      keep(Kind::carrier, spawn_carrier);
      keep(Kind::lease, spawn_lease);
      keep(Kind::cluster, spawn_cluster);
    }
    for (const auto& [address, child] : children_) begin(child.actor);
  }

 private:
  struct Child {
    Kind kind;
    caf::strong_actor_ptr actor;
    std::function<caf::strong_actor_ptr()> respawn;
  };

  void stop() override { children_.clear(); }

  template <class Interface>
  caf::strong_actor_ptr keep(Kind kind, Interface (*spawn_child)(const Spawner&)) {
    // These four take part in every request, and run on the worker threads to save a thread
    // switch.
    const bool among_workers = kind == Kind::registry || kind == Kind::robots ||
                               kind == Kind::servers || kind == Kind::signer;
    const auto handle = spawn_child({system(), shared_node(), !among_workers});
    node().services.set(handle);
    monitor(handle);
    auto actor = caf::actor_cast<caf::strong_actor_ptr>(handle);
    children_[handle.id()] = {kind, actor, [=, this] { return keep(kind, spawn_child); }};
    return actor;
  }

  static void begin(const caf::strong_actor_ptr& actor) {
    post(actor, {[](Actor& child) { child.start(); }});
  }

  Task<> restart(caf::actor_id id) {
    const auto child = children_.extract(id);
    if (!child) co_return;
    const auto kind = child.mapped().kind;
    ++node().actor_stats.totals(kind).restarts;
    spdlog::warn("actor_restarting kind={}", name_of(kind));
    probe<"a service is restarted">();
    note_down(kind, true);
    co_await sleep(restart_delay);
    begin(child.mapped().respawn());
    note_down(kind, false);
  }

  // The node is not ready while it lacks a service that polling or delivery needs.
  void note_down(Kind kind, bool down) {
    using enum Kind;
    constexpr std::array needed{registry, scheduler,      robots,           signer,
                                servers,  command_router, command_executor, subscriptions};
    if (std::ranges::count(needed, kind) == 0) return;
    if (down) {
      down_.insert(kind);
    } else {
      down_.erase(kind);
    }
    node().health.report(
        Problem::service_down,
        down_.empty() ? "" : fmt::format("its {} actor has failed", name_of(*down_.begin())));
  }

  std::map<caf::actor_id, Child> children_;
  std::set<Kind> down_;
};

}  // namespace

SupervisorActor spawn_supervisor(const Spawner& spawner) {
  return spawner.spawn<Supervisor>();
}

}  // namespace serene
