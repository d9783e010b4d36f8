#include "tests/simulation/simulation.hpp"

#include <sodium.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "net/signing/web_bot_auth.hpp"
#include "tests/simulation/consumer.hpp"
#include "tests/simulation/faults.hpp"
#include "tests/simulation/operator.hpp"
#include "tests/simulation/readiness_log.hpp"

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
  if (kind != EventLog::large) events.disk_budget = 3000 + world.dice.below(6000);
  // A stray reader holds the log for the retention, which must end well within the run.
  if (kind == EventLog::small_with_stray_reader) events.retention = world.scenario.length / 8;
  return events;
}

// Small limits make a few feeds meet what millions would: transfers of many parts, writes that
// overflow the memory, and logs that do not reach back far enough.
void shrink_limits(World& world) {
  auto& dice = world.dice;
  const auto stretch = world.scenario.stretch;
  auto& limits = world.limits;
  limits.log_retention *= stretch;
  if (dice.percent(70)) limits.message_bytes = 3'000 + dice.below(10'000);
  if (dice.percent(50)) limits.unsent_bytes = 2'000 + dice.below(30'000);
  if (dice.percent(30)) limits.key_bytes = 200 + dice.below(2'000);
  if (dice.percent(30)) limits.log_retention = stretch * dice.between(20s, 2min);
  world.rebuild_after =
      stretch * (dice.percent(50) ? Settings{}.rebuild_after : dice.between(0s, 30s));
  world.slowest_sync = dice.between(20ms, 300ms);
}

}  // namespace

Run simulate(const Scenario& scenario, std::uint64_t seed, bool narrate) {
  seed_sodium(seed);
  World world{scenario, seed};
  const Narration narration{world, narrate};
  const auto event_log = static_cast<EventLog>(seed % 3);
  world.events = settings_for(event_log, world);
  shrink_limits(world);
  Publishers publishers{world};
  Internet internet{world, publishers};
  Cluster cluster{world, internet};
  Consumer consumer{world, cluster, publishers.feed_urls()};
  const Faults faults{world, cluster, internet};

  Operator on_call{world, cluster, publishers.hosts()};
  auto& setup = world.log.setup;
  setup.min_interval = in_seconds(scenario.min_interval);
  setup.max_interval = in_seconds(scenario.max_interval);
  setup.recovery = in_seconds(4 * cluster.lease());
  setup.most_excused = 0.1;
  for (std::size_t node = 0; node < node_count; ++node) {
    setup.on_demand_addresses[fmt::format("192.0.2.1{}", node)] = cluster.address(node);
  }
  setup.handover_wait *= scenario.stretch;
  setup.noticing = in_seconds(cluster.lease());
  setup.retention = in_seconds(world.events.retention);
  setup.verify_every = 25;
  world.log.address_lists.push_back({world.stamp(), ip_list(setup.addresses, world.now())});
  world.after(1s, [&] { cluster.fetch_directories(); });
  world.now_and_then(scenario.length / 100, [&] { cluster.fetch_directories(); });
  if (event_log == EventLog::small_with_stray_reader) {
    world.after(world.dice.between(0ms, scenario.length / 2),
                [&] { consumer.read_under_wrong_name(); });
  }

  ReadinessLog readiness{world, publishers.hosts()};
  const auto run_until = [&](const std::function<bool()>& done, Duration limit) {
    const auto after_each_step = [&] {
      cluster.note_readiness(readiness);
      return done();
    };
    return world.time.run_until(after_each_step, limit);
  };
  const auto never = [] { return false; };
  run_until(never, scenario.length);
  const auto timeout = 1h + 30 * cluster.lease();
  run_until([&] { return faults.clear(); }, timeout);
  run_until(never, 2 * scenario.max_interval);
  const audit::End end{world.stamp()};
  consumer.catch_up([&] { world.log.end = end; });
  if (!run_until([&] { return world.log.end.has_value(); }, timeout)) {
    throw Failure{ErrorCode::unavailable, "the cluster did not recover from its faults"};
  }
  for (std::size_t node = 0; node < node_count; ++node) cluster.crash(node, Cluster::Death::killed);
  return {std::move(world.log), std::move(world.counts)};
}

}  // namespace serene::simulation
