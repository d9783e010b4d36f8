#include "tests/simulation/simulation.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "tests/audit/audit.hpp"

namespace serene::simulation {
namespace {

std::string log_of(std::uint64_t seed) {
  auto shower = storm;
  shower.length = 20min;
  std::ostringstream text;
  audit::write_log(simulate(shower, seed).log, text);
  return text.str();
}

TEST(Simulation, AStormGivesTheAuditorSomethingToJudge) {
  auto run = simulate(storm, 1);
  EXPECT_GT(run.counts["faults"], 10U);
  auto [violations, seen] = audit::judge(std::move(run.log));
  EXPECT_GT(seen["entries delivered"], 100U);
  EXPECT_GT(seen["entries listed"], 100U);
  EXPECT_GT(seen["requests: hub"], 0U);
  EXPECT_GT(seen["readiness: not ready"], 0U);
}

TEST(Simulation, TheSeedAloneDecidesARun) {
  const auto first = log_of(1);
  EXPECT_FALSE(first == log_of(2));
  EXPECT_TRUE(first == log_of(1));
}

}  // namespace
}  // namespace serene::simulation
