#include <gmock/gmock.h>

#include "tests/audit/audit.hpp"
#include "tests/simulation/simulation.hpp"

namespace serene::simulation {
namespace {

// No test ends an actor at these.
const std::vector<std::string> rare_waits{
    "clock_sync.cpp: co_await self.sleep(",  // the peers actor fails before the clock is settled
    "co_await compact(",                     // etcd has had 2,000 revisions
    "etcd_upkeep.cpp: const auto done =",
    "cluster_actor.cpp: co_await sleep(timing().check_every / 2)",  // a write-off meets a change
    "lease_actor.cpp: const auto turn =",        // a check follows a resignation at once
    "const auto reply = co_await ask(request)",  // a command comes from another process
    "Drain{.undo = true}",
};

std::vector<std::string> still_to_reach(const std::set<Wait>& ended_at) {
  auto left_out = waits_left_out(ended_at);
  for (const auto* parts : {&rare_waits, &waits_of_one_node}) {
    for (const auto& part : *parts)
      std::erase_if(left_out, [&](const auto& line) { return line.find(part) != line.npos; });
  }
  return left_out;
}

// `./dev sanitize` runs this under ASan, which then also finds any frame that is leaked or misused.
TEST(Waits, AnActorOfAClusterMayEndAtAnyOfThem) {
  std::set<Wait> ended_at;
  ASSERT_GT(still_to_reach(ended_at).size(), 100U);
  auto scenario = storm;
  scenario.ended_at = &ended_at;
  scenario.most_excused = 1;
  for (std::uint64_t seed = 1; seed <= 200 && !still_to_reach(ended_at).empty(); ++seed) {
    scenario.writes_losses_off = seed % 2 == 0;
    auto run = simulate(scenario, seed);
    auto violations = audit::judge(std::move(run.log)).violations;

    if (run.failure) violations = {*run.failure};
    ASSERT_TRUE(violations.empty()) << "seed " << seed << ": " << describe(violations.front());
  }
  EXPECT_THAT(still_to_reach(ended_at), testing::IsEmpty());
}

}  // namespace
}  // namespace serene::simulation
