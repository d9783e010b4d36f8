#include "tests/simulation/simulation.hpp"

#include <sodium.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "actors/runtime/environment.hpp"
#include "net/signing/web_bot_auth.hpp"
#include "tests/simulation/consumer.hpp"
#include "tests/simulation/disasters.hpp"
#include "tests/simulation/faults.hpp"
#include "tests/simulation/hub.hpp"
#include "tests/simulation/operator.hpp"
#include "tests/simulation/readiness_log.hpp"
#include "tests/simulation/subscriber.hpp"
#include "tests/simulation/token_holders.hpp"
#include "tests/simulation/wait_faults.hpp"
#include "util/invariant.hpp"

namespace serene::simulation {
namespace {

// Keys and nonces come from libsodium, so it must follow the seed too.
void seed_sodium(std::uint64_t seed) {
  static Dice dice{0};
  static randombytes_implementation source{
      .implementation_name = [] { return "simulation"; },
      .random = [] { return static_cast<std::uint32_t>(dice.any()); },
      .buf =
          [](void* bytes, std::size_t size) {
            std::generate_n(static_cast<unsigned char*>(bytes), size, [] { return dice.any(); });
          }};
  randombytes_set_implementation(&source);
  if (sodium_init() < 0) throw Failure{ErrorCode::unavailable, "libsodium does not start"};
  dice = Dice{seed};
}

class Narrator final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit Narrator(const World& world) : world_{world} {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    fmt::print(stderr, "{:.3f} {}\n", world_.stamp(), message.payload);
  }
  void flush_() override {}

  const World& world_;
};

// Sends the nodes' logs to the narrator, or nowhere, for as long as it lives.
struct Narration {
  Narration(const World& world, bool wanted) {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("simulation", std::make_shared<Narrator>(world)));
    spdlog::set_level(wanted ? spdlog::level::debug : spdlog::level::off);
  }
  ~Narration() { spdlog::set_level(spdlog::level::off); }
};

// Seeds take these in turn, so that any three in a row have them all.
enum class EventLog : std::uint8_t { small_with_stray_reader, large, small };

EventSettings settings_for(EventLog kind, World& world) {
  EventSettings events;
  // A node logs this much in a fraction of the run, and often within the consumer's absence.
  if (kind != EventLog::large) events.disk_budget = 12'000 + world.dice.below(30'000);
  if (world.dice.percent(30)) events.retention = world.scenario.length / 8;
  return events;
}

// Small limits make a few feeds meet what millions would: transfers of many parts, writes that
// overflow the memory, and logs that do not reach back far enough.
void shrink_limits(World& world) {
  auto& dice = world.dice;
  const auto stretch = world.scenario.stretch;
  auto& limits = world.limits;
  limits.log_retention *= stretch;
  if (dice.percent(70)) limits.message_bytes = 1'000 + dice.below(10'000);
  if (dice.percent(50)) limits.unsent_bytes = 2'000 + dice.below(30'000);
  if (dice.percent(30)) limits.key_bytes = 200 + dice.below(2'000);
  if (dice.percent(30)) limits.log_retention = stretch * dice.between(20s, 2min);
  world.rebuild_after =
      stretch * (dice.percent(50) ? Settings{}.rebuild_after : dice.between(0s, 30s));
  world.give_up_after = stretch * dice.between(1min, 4min);
  world.slowest_sync = dice.between(20ms, 300ms);
  // Few shards make a run cheap, and hosts share them.
  shard_count = dice.below(200) > 0 ? 4 + dice.below(9) : 256;
}

// Some seeds keep to the order in which actors got their mail, or to its reverse.
void choose_turns(World& world) {
  const auto habit = world.dice.below(5);
  world.time.choose_turns([&world, habit](std::size_t waiting) {
    if (habit > 1 || world.dice.percent(5)) return world.dice.below(waiting);
    return habit == 0 ? 0 : waiting - 1;
  });
}

void describe_setup(World& world) {
  const auto& scenario = world.scenario;
  const auto lease = in_seconds(scenario.stretch * Timing{}.lease);
  auto& setup = world.log.setup;
  setup.min_interval = in_seconds(scenario.min_interval);
  setup.max_interval = in_seconds(scenario.max_interval);
  setup.shortest_interval = setup.min_interval / 2;
  setup.recovery = 4 * lease;
  setup.most_excused = scenario.most_excused;
  for (std::size_t node = 0; node < node_count; ++node)
    setup.on_demand_addresses[on_demand_address(node)] = setup.addresses.at(node);
  setup.handover_wait *= scenario.stretch;
  setup.noticing = lease;
  setup.copy_lag = 0.6;
  setup.waking = 0.02;
  setup.give_up_after = in_seconds(world.give_up_after);
  setup.websub_callback = callback_url;
  setup.verify_every = 100;
  // So that the few names of the platform meet them.
  setup.address_connections = 3;
  setup.address_rate = 3 + world.dice.below(10);
  world.log.address_lists.push_back({world.stamp(), ip_list(setup.addresses, world.now())});
}

void furnish(World& world, EventLog event_log) {
  costly_invariants = true;
  world.events = settings_for(event_log, world);
  shrink_limits(world);
  choose_turns(world);
  describe_setup(world);
  world.usual_interval = world.scenario.usual_interval;
  world.has_api = world.dice.percent(40);
}

void play(World& world, EventLog event_log) {
  const auto& scenario = world.scenario;
  Publishers publishers{world};
  Internet internet{world, publishers};
  Cluster cluster{world, internet};
  Hub hub{world, cluster, publishers};
  Faults faults{world, cluster, internet};
  Subscriber subscriber{world, cluster, faults, publishers};
  Consumer consumer{world, cluster};
  Disasters disasters{world, cluster, faults, consumer};
  Operator on_call{world, cluster, publishers.hosts()};
  TokenHolders token_holders{world, cluster};
  std::optional<WaitFaults> wait_faults;
  if (scenario.ended_at != nullptr) wait_faults.emplace(world, cluster, faults, *scenario.ended_at);

  world.now_and_then(scenario.length / 20, [&] { cluster.inspect(bearer_token); });
  world.after(1s, [&] { cluster.fetch_directories(); });
  world.now_and_then(scenario.length / 100, [&] { cluster.fetch_directories(); });
  if (event_log == EventLog::small_with_stray_reader) {
    world.after(world.dice.between(0ms, scenario.length / 2),
                [&] { consumer.read_under_wrong_name(); });
  }

  ReadinessLog readiness{world, publishers.hosts()};
  const auto run_until = [&](const std::function<bool()>& done, Duration limit) {
    const auto after_each_step = [&] {
      cluster.watch(readiness);
      faults.aim_at_copying();
      return done();
    };
    return world.time.run_until(after_each_step, limit);
  };
  const auto never = [] { return false; };
  run_until(never, scenario.length);
  const auto timeout = 1h + 200 * cluster.lease();
  run_until([&] { return faults.clear(); }, timeout);
  run_until(never, 2 * scenario.max_interval);
  const audit::End end{world.stamp()};
  consumer.catch_up([&] { world.log.end = end; });
  if (!run_until([&] { return world.log.end && subscriber.is_idle(); }, timeout)) {
    throw Failure{ErrorCode::unavailable, "the cluster did not recover from its faults"};
  }
  cluster.inspect(bearer_token);
  for (std::size_t node = 0; node < node_count; ++node) cluster.crash(node, Cluster::Death::killed);
}

}  // namespace

Run simulate(const Scenario& scenario, std::uint64_t seed, bool narrate) {
  seed_sodium(seed);
  World world{scenario, seed};
  const Narration narration{world, narrate};
  const auto event_log = static_cast<EventLog>(seed % 3);
  furnish(world, event_log);

  const auto played = attempt([&] {
    play(world, event_log);
    return Nothing{};
  });
  Run run{std::move(world.log), std::move(world.counts)};
  if (!played) run.failure = {"simulation", world.stamp(), "", played.error().message};
  return run;
}

void run_script(std::uint64_t seed, const std::function<void(World&, Cluster&)>& script) {
  seed_sodium(seed);
  World world{storm, seed};
  const Narration narration{world, false};
  furnish(world, EventLog::large);
  Publishers publishers{world};
  Internet internet{world, publishers};
  Cluster cluster{world, internet};
  script(world, cluster);
}

}  // namespace serene::simulation
