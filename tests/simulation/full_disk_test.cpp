#include <gtest/gtest.h>

#include "tests/simulation/cluster.hpp"

// A node with a full disk keeps no shard from a node that could serve it.
namespace serene::simulation {
namespace {

void run_for(World& world, Duration length) {
  world.time.run_until([] { return false; }, length);
}

// The seeds vary the shards, and so which of them the full node is the standby of.
void expect_the_others_to_serve_all(const std::function<void(World&, Cluster&)>& faults) {
  std::size_t unserved = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    run_script(seed, [&](World& world, Cluster& cluster) {
      run_for(world, 1min);
      faults(world, cluster);
      unserved += shard_count - cluster.shards_served(1) - cluster.shards_served(2);
      cluster.start(0);
      run_for(world, 1min);
      EXPECT_EQ(cluster.shards_served(0) + cluster.shards_served(2), shard_count) << seed;
    });
  }
  EXPECT_GT(unserved, 0U);
}

TEST(FullDisk, AShardThatCannotBeOpenedGoesBackToItsOwner) {
  expect_the_others_to_serve_all([](World& world, Cluster& cluster) {
    cluster.crash(0, Cluster::Death::killed);
    cluster.outages(1).disk = true;
    run_for(world, 40s);
  });
}

TEST(FullDisk, AShardGoesBackToAnOwnerThatWroteOnAfterTheDiskFilled) {
  expect_the_others_to_serve_all([](World& world, Cluster& cluster) {
    cluster.outages(1).disk = true;
    cluster.execute({.name = "pause", .arguments = {{"all", "true"}}}, [](const auto&) {}, 0);
    run_for(world, 1s);
    cluster.crash(0, Cluster::Death::killed);
    run_for(world, 40s);
  });
}

}  // namespace
}  // namespace serene::simulation
