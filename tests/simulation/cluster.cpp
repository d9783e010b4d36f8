#include "tests/simulation/cluster.hpp"

#include <spdlog/spdlog.h>

#include <caf/scheduler/test_coordinator.hpp>
#include <deque>

#include "actors/cluster/cluster_state.hpp"
#include "actors/node/node_actors.hpp"
#include "config/config.hpp"
#include "net/signing/sealing.hpp"
#include "tests/simulation/connection.hpp"
#include "tests/simulation/distant_etcd.hpp"
#include "tests/simulation/fallible_parser.hpp"
#include "tests/simulation/insides.hpp"
#include "tests/simulation/readiness_log.hpp"
#include "tests/simulation/volatile_disk.hpp"
#include "util/bytes.hpp"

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

// A clock that was wrong as the node started, and has been set since, as signatures need.
struct WrongClock final : Clock {
  WrongClock(const Clock& true_clock, Duration error) : right{true_clock}, ahead{error} {}

  Time now() const override { return right.now() + ahead; }
  Time wall() const override { return right.now(); }

  const Clock& right;
  Duration ahead;
};

}  // namespace

struct Cluster::State {
  struct Life final : Dialer {
    Life(State& cluster, std::size_t node, Machine& machine)
        : state{cluster},
          process{state.world, node},
          clock{state.world.time, machine.clock_error},
          disk{process, machine.platter()},
          etcd{process, state.etcd, [&machine] { return machine.etcd_cuts > 0; }},
          transport{state.internet.transport_for(process)},
          actors{state.world.time.system(),
                 read_settings({machine.configure(state.world)}),
                 std::to_string(node),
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
                  .replication = state.world.limits,
                  .boot = {machine.boot_id, VirtualTime::start + machine.clock_error}}} {}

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
    WrongClock clock;
    VolatileDisk disk;
    DistantEtcd etcd;
    std::unique_ptr<Transport> transport;
    FallibleParser parser{process};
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

  std::vector<const Context*> nodes_that(bool (Process::*are)() const) const {
    std::vector<const Context*> nodes;
    for (const Life* life : current) {
      if ((life->process.*are)()) nodes.push_back(&life->actors.node());
    }
    return nodes;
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
  const std::string sealing_key = random_bytes(SealingKey::size);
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
    if (node != right_one) machine(node).clock_error = world.dice.between(0ms, 10min);
    machine(node).boot_id = world.dice.any();
    machine(node).save_sealing_key(state_->sealing_key);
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

std::string Cluster::address(std::size_t node) const {
  return state_->world.log.setup.addresses.at(node);
}

const Process& Cluster::process(std::size_t node) const {
  return state_->current.at(node)->process;
}

Machine& Cluster::machine(std::size_t node) {
  return state_->machines.at(node);
}

std::size_t Cluster::shards_served(std::size_t node) const {
  const auto& ownership = state_->current.at(node)->actors.node().ownership;
  return std::ranges::count_if(all_shards(), [&](Shard shard) {
    return ownership.phase(shard) == Ownership::Phase::serving;
  });
}

std::size_t Cluster::owner_of(const std::string& host) const {
  for (const auto* life : state_->current) {
    const auto phase = life->actors.node().ownership.phase(shard_of(host));
    if (life->process.in_sight() && phase == Ownership::Phase::serving) return life->process.node();
  }
  return state_->world.dice.below(node_count);
}

std::string Cluster::private_name(const std::string& url, const std::string& authorization) const {
  return SealingKey{state_->sealing_key}.name_for({*Url::parse(url), authorization}).text();
}

void Cluster::start(std::size_t node) {
  state_->current.at(node) = &state_->lives.emplace_back(*state_, node, state_->machines.at(node));
}

void Cluster::crash(std::size_t node, Death death) {
  auto& life = *state_->current.at(node);
  const auto error = life.actors.node().health.fatal_error();
  if (machine(node).mistake == Mistake::none && error) throw Failure{*error};
  if (machine(node).mistake == Mistake::host_gap && !error)
    throw Failure{ErrorCode::bad_config, "a node with another host_gap went on running"};
  if (death == Death::power_cut) machine(node).boot_id = state_->world.dice.any();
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

bool Cluster::fail_actor(std::size_t node) {
  using enum Kind;
  auto& dice = state_->world.dice;
  auto& stats = state_->current.at(node)->actors.node().actor_stats;
  std::vector<std::pair<Kind, std::string>> workers;
  std::vector<std::pair<Kind, std::string>> services;
  for (std::size_t index = 0; index < kind_count; ++index) {
    const auto kind = static_cast<Kind>(index);
    // A process cannot do without these two.
    if (kind == supervisor || kind == rpc_server) continue;
    stats.for_each(kind, [&](const ActorStats::Live& live) {
      (live.name.empty() ? services : workers).emplace_back(kind, live.name);
    });
  }
  const auto& among = workers.empty() || dice.percent(60) ? services : workers;
  if (among.empty()) return false;
  const auto& [kind, name] = dice.one_of(among);
  spdlog::info("FAILING {} {}", name_of(kind), name);
  stats.kill(kind, name);
  return !name.empty() || kind == registry;
}

void Cluster::take_backups() {
  for (auto& machine : state_->machines) VolatileDisk::copy(machine.volume, machine.backup);
  state_->etcd_snapshot.copy_from(state_->etcd);
}

void Cluster::restore_backup(std::size_t node) {
  auto& machine = state_->machines.at(node);
  VolatileDisk::copy(machine.backup, machine.volume);
  // A copy that `backup` did not make cannot tell that it is one.
  if (state_->world.dice.percent(70))
    std::ignore = machine.volume.write({{Operation::Kind::put, went_back_key()}});
}

void Cluster::restore_etcd() {
  state_->etcd.copy_from(state_->etcd_snapshot);
}

void Cluster::empty_etcd() {
  MemoryEtcd empty{[] { return Time{}; }};
  state_->etcd.copy_from(empty);
}

void Cluster::fill_etcd(int change) {
  state_->etcd.full = (state_->etcd_alarms += change) > 0;
}

void Cluster::revoke_member_key(std::size_t node) {
  std::ignore = state_->etcd.write({.erasures = {member_key({}, std::to_string(node))}});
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

void Cluster::reset_connections(std::size_t node) {
  for (auto& each : state_->connections) {
    if (each.caller().node() == node || each.callee().node() == node) each.end();
  }
}

void Cluster::fail_standby(std::size_t node) {
  state_->current.at(node)->actors.node().actor_stats.kill(Kind::standby);
}

void Cluster::send(const Command& command, std::size_t node,
                   const std::function<void(std::optional<Result<std::string>>)>& then) {
  auto& world = state_->world;
  auto& life = *state_->current.at(node);
  const auto once = [&world, waiting = std::make_shared<std::decay_t<decltype(then)>>(then)](
                        std::optional<Result<std::string>> reply) {
    if (!*waiting) return;
    world.after(
        1ms, [answer = std::exchange(*waiting, {}), reply = std::move(reply)] { answer(reply); });
  };
  if (!life.process.in_sight())
    return once(Result<std::string>{fail(ErrorCode::connect, "the node is not running")});
  life.actors.ask(RunCommand{command}, once);
  life.process.at_death([once] { once({}); });
  world.after(5min + 3 * lease(), [once] { once({}); });
}

void Cluster::execute(const TextCommand& command,
                      const std::function<void(std::optional<TextReply>)>& then,
                      std::optional<std::size_t> node) {
  const auto asked = node ? *node : state_->world.dice.below(node_count);
  const auto send_typed = [&](const Command& typed,
                              const std::function<void(Result<std::string>)>& done) {
    send(typed, asked, [done, then](const auto& reply) { reply ? done(*reply) : then({}); });
  };
  run_text_command(command, send_typed, [name = command.name, asked, then](const TextReply& reply) {
    if (reply.error && reply.error->code == ErrorCode::usage) throw Failure{*reply.error};
    if (reply.error) spdlog::info("{} on node {} failed: {}", name, asked, reply.error->message);
    if (!reply.warnings.empty())
      spdlog::info("{} on node {} warns: {}", name, asked, reply.warnings.front());
    then(reply);
  });
}

void Cluster::reload() {
  auto& world = state_->world;
  for (const auto& each : state_->machines) each.configure(world);
  execute({"reload"}, [this, &world, wanted = world.usual_interval](const auto& reply) {
    if (!error_in(reply).empty() || !reply->warnings.empty() || wanted != world.usual_interval)
      return;
    ++world.counts["reloads"];
    for (const auto* node : state_->nodes_that(&Process::alive)) {
      if (node->settings().fetch.usual_interval / 1s != wanted / 1s)
        throw Failure{ErrorCode::bad_config, "a reload passed over node " + node->self.name};
    }
  });
}

void Cluster::fetch_directories() {
  for (const auto* life : state_->current) {
    if (!life->process.in_sight()) continue;
    life->actors.ask(GetKeyDirectory{}, [&world = state_->world](const auto& response) {
      if (response) world.log.directories.push_back({world.stamp(), response->body});
    });
  }
}

void Cluster::watch(ReadinessLog& log) const {
  for (const auto* life : state_->current) log.note(life->process, life->actors.node());
  check_one_owner(state_->nodes_that(&Process::in_sight));
}

void Cluster::inspect(const std::string& secret) const {
  const auto nodes = state_->nodes_that(&Process::alive);
  check_copies(nodes);
  for (const auto* node : nodes) check_not_stored(*node, secret);
}

}  // namespace serene::simulation
