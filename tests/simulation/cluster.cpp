#include "tests/simulation/cluster.hpp"

#include <spdlog/spdlog.h>

#include <caf/scheduler/test_coordinator.hpp>
#include <deque>

#include "actors/cluster/cluster_state.hpp"
#include "actors/node/node_actors.hpp"
#include "tests/simulation/connection.hpp"
#include "tests/simulation/distant_etcd.hpp"
#include "tests/simulation/readiness_log.hpp"
#include "tests/simulation/volatile_disk.hpp"

namespace serene::simulation {
namespace {

Timing stretched(int factor) {
  Timing timing;
  for (auto* span :
       {&timing.check_every, &timing.presence, &timing.lease, &timing.margin, &timing.reply}) {
    *span *= factor;
  }
  return timing;
}

Settings settings_for(const World& world) {
  Settings settings;
  settings.etcd.endpoints = {"simulated"};
  settings.give_up_after *= world.scenario.stretch;
  settings.events = world.events;
  settings.rebuild_after = world.rebuild_after;
  settings.fetch.min_interval = world.scenario.min_interval;
  settings.fetch.max_interval = world.scenario.max_interval;
  for (const auto& [suffix, gap] : world.log.setup.host_groups) {
    settings.host_groups.push_back({suffix, std::chrono::seconds{static_cast<int>(gap)}});
  }
  for (const auto& address : world.log.setup.addresses) {
    const auto name = std::to_string(settings.nodes.size());
    settings.nodes.push_back(
        {.name = name, .egress = address, .bind = address, .on_demand_bind = "192.0.2.1" + name});
  }
  return settings;
}

// Signatures need the right time, so only the clock that schedules is wrong.
struct FastClock final : Clock {
  FastClock(const Clock& true_clock, Duration error) : right{true_clock}, ahead{error} {}

  Time now() const override { return right.now() + ahead; }
  Time wall() const override { return right.now(); }

  const Clock& right;
  Duration ahead;
};

}  // namespace

struct Cluster::State {
  // What outlives a process.
  struct Machine {
    MemoryDisk platter;
    MemoryDisk backup;
    Duration clock_error{};
    std::optional<KeyRing> keys;
    int etcd_cuts = 0;
    std::array<int, node_count> link_cuts{};
  };

  struct Life final : Dialer {
    Life(State& cluster, std::size_t node, Machine& machine)
        : state{cluster},
          process{state.world, node},
          clock{state.world.time, machine.clock_error},
          disk{process, machine.platter},
          etcd{process, state.etcd, [&machine] { return machine.etcd_cuts > 0; }},
          transport{state.internet.transport_for(process)},
          actors{state.world.time.system(),
                 state.settings,
                 state.settings.nodes[node].name,
                 {.clock = clock,
                  .transport = *transport,
                  .parser = parser,
                  .disk = disk,
                  .load_keys = [&machine] { return machine.keys; },
                  .save_keys = [&machine](const KeyRing& ring) { machine.keys = ring; },
                  .incarnation = state.world.dice.any(),
                  .coordinator = &etcd,
                  .dialer = this,
                  .timing = state.timing,
                  .replication = state.world.limits}} {}

    void dial(const NodeSettings& peer, std::function<void(Result<RpcServerActor>)> done) override {
      process.after(3ms, [this, node = std::stoul(peer.name), done = std::move(done)] {
        auto& callee = *state.current.at(node);
        if (!callee.process.running() || state.is_cut(process, callee.process)) {
          return done(fail(ErrorCode::connect, "no connection"));
        }
        done(state.connections
                 .emplace_back(process, callee.process, callee.actors.rpc_server(),
                               state.timing.reply)
                 .rpc_server());
      });
    }

    State& state;
    Process process;
    FastClock clock;
    VolatileDisk disk;
    DistantEtcd etcd;
    std::unique_ptr<Transport> transport;
    DirectParser parser;
    NodeActors actors;
    std::vector<caf::resumable*> parked;  // actors that got mail while it was frozen
  };

  bool is_cut(const Process& one, const Process& other) const {
    return machines.at(one.node()).link_cuts.at(other.node()) > 0;
  }

  void review_connections() {
    for (auto& each : connections) each.review(is_cut(each.caller(), each.callee()));
  }

  // Takes the actors of frozen processes off the scheduler, now and whenever a timer wakes one.
  void park_frozen_actors() {
    const auto is_frozen = [](const Life* life) { return life->process.frozen(); };
    if (std::ranges::none_of(current, is_frozen)) return;
    std::erase_if(scheduler.jobs, [&](caf::resumable* job) {
      const auto* actor = dynamic_cast<Actor*>(job);
      for (Life* life : current) {
        if (actor == nullptr || !is_frozen(life) || &actor->node() != &life->actors.node())
          continue;
        life->parked.push_back(job);
        return true;
      }
      return false;
    });
    scheduler.after_next_enqueue([this] { park_frozen_actors(); });
  }

  void unpark(Life& life) {
    for (auto* job : std::exchange(life.parked, {})) scheduler.jobs.push_back(job);
    life.process.thaw();
  }

  void halt(Life& life) {
    life.process.die();
    unpark(life);
    life.actors.halt();
  }

  World& world;
  Internet& internet;
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(world.time.system().scheduler());
  const Settings settings = settings_for(world);
  const Timing timing = stretched(world.scenario.stretch);
  MemoryEtcd etcd{[this] { return world.now(); }};
  MemoryEtcd etcd_snapshot{[this] { return world.now(); }};
  int etcd_alarms = 0;
  std::array<Machine, node_count> machines;
  // The dead are kept, since actions that are still scheduled refer to them.
  std::deque<Life> lives;
  std::deque<Connection> connections;
  std::array<Life*, node_count> current{};
};

Cluster::Cluster(World& world, Internet& internet) : state_{new State{world, internet}} {
  // The third node has no keys, and signs through the others.
  state_->machines[0].keys = state_->machines[1].keys = new_key_ring(world.now());
  const auto right_one = world.dice.below(node_count);
  for (std::size_t node = 0; node < node_count; ++node) {
    if (node != right_one) state_->machines.at(node).clock_error = world.dice.between(0ms, 10min);
    start(node);
  }
}

Cluster::~Cluster() {
  for (auto* life : state_->current) state_->halt(*life);
  state_->scheduler.after_next_enqueue(nullptr);
  state_->scheduler.run();
}

Duration Cluster::lease() const {
  return state_->timing.lease;
}

Duration Cluster::give_up_after() const {
  return state_->settings.give_up_after;
}

std::string Cluster::address(std::size_t node) const {
  return state_->settings.nodes.at(node).egress;
}

const Process& Cluster::process(std::size_t node) const {
  return state_->current.at(node)->process;
}

void Cluster::start(std::size_t node) {
  state_->current.at(node) = &state_->lives.emplace_back(*state_, node, state_->machines.at(node));
}

void Cluster::crash(std::size_t node, Death death) {
  auto& life = *state_->current.at(node);
  if (const auto error = life.actors.node().fatal_error.get()) throw Failure{*error};
  state_->halt(life);
  state_->world.counts["unsynced writes lost"] += life.disk.close(death == Death::power_cut);
  state_->internet.hang_up(life.process);
  // The kernel closes a killed process's sockets. After a power cut the peers hear nothing.
  for (auto& connection : state_->connections) {
    if (death == Death::killed && &connection.callee() == &life.process) connection.end();
  }
  state_->review_connections();
}

void Cluster::stop(std::size_t node, const std::function<void(bool)>& stopped) {
  auto& life = *state_->current.at(node);
  const auto exit = [this, node, &life, stopped](bool clean) {
    life.process.after(0ms, [=, this] {
      crash(node, Death::killed);
      stopped(clean);
    });
  };
  life.actors.ask(Drain{.leaving = true},
                  [exit](const Result<Nothing>& drained) { exit(drained.has_value()); });
  life.process.after(5 * state_->timing.reply, [exit] { exit(false); });
}

void Cluster::wipe(std::size_t node) {
  VolatileDisk::erase(state_->machines.at(node).platter);
}

void Cluster::take_backups() {
  for (auto& machine : state_->machines) VolatileDisk::copy(machine.platter, machine.backup);
  state_->etcd_snapshot.copy_from(state_->etcd);
}

void Cluster::restore_backup(std::size_t node) {
  auto& machine = state_->machines.at(node);
  VolatileDisk::copy(machine.backup, machine.platter);
}

void Cluster::restore_etcd() {
  state_->etcd.copy_from(state_->etcd_snapshot);
}

void Cluster::fill_etcd(int change) {
  state_->etcd.full = (state_->etcd_alarms += change) > 0;
}

void Cluster::revoke_member_key(std::size_t node) {
  std::ignore =
      state_->etcd.write({.erasures = {member_key(state_->settings.etcd, std::to_string(node))}});
}

void Cluster::freeze(std::size_t node) {
  state_->current.at(node)->process.freeze();
  state_->park_frozen_actors();
  state_->review_connections();
}

void Cluster::thaw(std::size_t node) {
  state_->unpark(*state_->current.at(node));
  state_->review_connections();
}

Outages& Cluster::outages(std::size_t node) {
  return state_->current.at(node)->process.outages();
}

void Cluster::cut_from_etcd(std::size_t node, int change) {
  state_->machines.at(node).etcd_cuts += change;
}

void Cluster::cut_between(std::size_t one, std::size_t other, int change) {
  state_->machines.at(one).link_cuts.at(other) += change;
  state_->machines.at(other).link_cuts.at(one) += change;
  state_->review_connections();
}

void Cluster::execute(const TextCommand& command,
                      const std::function<void(std::optional<TextReply>)>& then) {
  auto& world = state_->world;
  auto& life = *world.dice.one_of(state_->current);
  const auto once = [&world, name = command.name,
                     waiting = std::make_shared<std::decay_t<decltype(then)>>(then)](
                        std::optional<TextReply> reply) {
    if (!*waiting) return;
    if (reply && reply->error) spdlog::info("{} failed: {}", name, reply->error->message);
    if (reply && !reply->warnings.empty())
      spdlog::info("{} warns: {}", name, reply->warnings.front());
    world.after(
        1ms, [answer = std::exchange(*waiting, {}), reply = std::move(reply)] { answer(reply); });
  };
  if (!life.process.running()) return once({});
  const auto send = [&life](Command typed, Then<std::string> done) {
    life.actors.ask(RunCommand{std::move(typed)}, std::move(done));
  };
  run_text_command(command, send, once);
  world.after(5min + 3 * lease(), [once] { once({}); });
}

void Cluster::fetch_directories() {
  for (const auto* life : state_->current) {
    if (!life->process.running()) continue;
    life->actors.ask(GetKeyDirectory{}, [&world = state_->world](const auto& response) {
      if (response) world.log.directories.push_back({world.stamp(), response->body});
    });
  }
}

void Cluster::note_readiness(ReadinessLog& log) const {
  for (const auto* life : state_->current) log.note(life->process, life->actors.node());
}

}  // namespace serene::simulation
