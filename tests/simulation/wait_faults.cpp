#include "tests/simulation/wait_faults.hpp"

#include <fmt/format.h>

#include "messages/commands/events.hpp"
#include "messages/json.hpp"

namespace serene::simulation {
namespace {

// Ending actors without a break would keep the cluster from getting to its later waits.
constexpr Duration rest = 5s;

}  // namespace

WaitFaults::WaitFaults(World& world, Cluster& cluster, Faults& faults, std::set<Wait>& ended_at)
    : world_{world}, cluster_{cluster}, faults_{faults}, ended_at_{ended_at} {
  world.now_and_then(3min, [this] { send_commands(); });
}

bool WaitFaults::strikes(Actor& actor, const Wait& wait) {
  auto& own = dynamic_cast<caf::abstract_actor&>(actor);
  actors_.try_emplace(own.id(), own.ctrl());
  if (world_.ending() || world_.now() < resting_until_ || ended_at_.contains(wait)) return false;
  const auto node = std::stoul(actor.node().self.name);
  // A process cannot do without these two, so it ends with them.
  const bool vital = wait.kind == Kind::supervisor || wait.kind == Kind::rpc_server;
  if (vital && !faults_.crash_next(node)) return false;
  ended_at_.insert(wait);
  resting_until_ = world_.now() + rest;
  const bool has_job = !actor.subject().empty() || wait.kind == Kind::registry;
  faults_.note(has_job ? "worker" : "service", node, 1s);
  world_.after(0ms, [this, id = own.id(), wait] { require_all_answered(id, wait); });
  return true;
}

void WaitFaults::require_all_answered(caf::actor_id ended, const Wait& wait) {
  std::erase_if(actors_, [](const auto& each) { return !each.second.lock(); });
  for (const auto& [id, actor] : actors_) {
    if (!dynamic_cast<Actor&>(*actor.lock()->get()).awaits_answer_from(ended)) continue;
    throw Failure{ErrorCode::unavailable,
                  fmt::format("a request is unanswered after {} ended at {}:{}", name_of(wait.kind),
                              wait.line.first, wait.line.second)};
  }
}

// But for the write-off, none changes what publishers or consumers see.
void WaitFaults::send_commands() {
  const auto ignore = [](const auto& /*reply*/) {};
  const std::string unknown = "https://unknown.test/";
  for (const auto* name :
       {"stats", "actors", "nodes", "hosts", "feeds", "keys", "tokens", "losses", "consumers"})
    cluster_.execute({name}, ignore);
  for (const auto* name : {"page", "refresh", "icon"})
    cluster_.execute({name, {{"url", unknown}}}, ignore);
  if (world_.scenario.writes_losses_off) {
    cluster_.execute({"losses write-off"}, [this, at = world_.stamp()](const auto& reply) {
      world_.log.calls.push_back({at, world_.stamp(), "write off", "", error_in(reply)});
    });
  }
  cluster_.execute({"set", {{"url", unknown}, {"priority", "low"}}}, ignore);
  cluster_.execute({"host", {{"host", "unknown.test"}}}, ignore);
  cluster_.execute({"wait", {{"timeout", "5s"}}}, ignore);
  cluster_.execute({"backup", {{"dir", "/backups"}}}, ignore);
  cluster_.execute({"consumers remove", {{"name", "unknown"}}}, ignore);
  cluster_.send(command_of(AwaitEvents{.timeout = 1s}), world_.dice.below(node_count), ignore);
  cluster_.execute({"feeds"}, [this, ignore](const std::optional<TextReply>& feeds) {
    if (!feeds || feeds->rows.empty()) return;
    const std::string url = Json::parse(world_.dice.one_of(feeds->rows)).at("url");
    for (const auto* name : {"feed", "icon"}) cluster_.execute({name, {{"url", url}}}, ignore);
  });
}

}  // namespace serene::simulation
