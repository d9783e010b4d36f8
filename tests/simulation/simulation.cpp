#include "tests/simulation/simulation.hpp"

#include <sodium.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "net/signing/web_bot_auth.hpp"
#include "tests/simulation/consumer.hpp"
#include "tests/simulation/faults.hpp"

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

}  // namespace

Run simulate(const Scenario& scenario, std::uint64_t seed, bool narrate) {
  seed_sodium(seed);
  World world{scenario, seed};
  const Narration narration{world, narrate};
  Publishers publishers{world};
  Internet internet{world, publishers};
  Cluster cluster{world, internet};
  Consumer consumer{world, cluster, publishers.feed_urls()};
  const Faults faults{world, cluster, internet};

  auto& setup = world.log.setup;
  setup.min_interval = in_seconds(scenario.min_interval);
  setup.max_interval = in_seconds(scenario.max_interval);
  setup.recovery = in_seconds(3 * cluster.lease());
  setup.handover_wait *= scenario.stretch;
  setup.verify_every = 25;
  world.log.address_lists.push_back({world.stamp(), ip_list(setup.addresses, world.now())});
  world.after(1s, [&] { cluster.fetch_directories(); });
  world.now_and_then(scenario.length / 100, [&] { cluster.fetch_directories(); });

  world.time.run_for(scenario.length);
  const auto timeout = 1h + 30 * cluster.lease();
  world.time.run_until([&] { return faults.clear(); }, timeout);
  world.time.run_for(2 * scenario.max_interval);
  const audit::End end{world.stamp()};
  consumer.catch_up([&] { world.log.end = end; });
  if (!world.time.run_until([&] { return world.log.end.has_value(); }, timeout)) {
    throw Failure{ErrorCode::unavailable, "the cluster did not recover from its faults"};
  }
  for (std::size_t node = 0; node < node_count; ++node) cluster.crash(node, Cluster::Death::killed);
  return {std::move(world.log), std::move(world.counts)};
}

}  // namespace serene::simulation
