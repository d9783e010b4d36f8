#include "tests/simulation/simulation.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "tests/audit/audit.hpp"

namespace serene::simulation {
namespace {

void expect_clean_audit(const Scenario& scenario, std::uint64_t seed) {
  SCOPED_TRACE("./dev simulate " + scenario.name + " " + std::to_string(seed));
  auto run = simulate(scenario, seed);
  EXPECT_GT(run.counts["faults"], 10U);
  auto [violations, seen] = audit::judge(std::move(run.log));
  EXPECT_GT(seen["entries delivered"], 100U);
  EXPECT_GT(seen["readiness: not ready"], 0U);
  for (const auto& violation : violations) ADD_FAILURE() << describe(violation);
}

std::string log_of(std::uint64_t seed) {
  auto shower = storm;
  shower.length = 20min;
  std::ostringstream text;
  audit::write_log(simulate(shower, seed).log, text);
  return text.str();
}

TEST(Simulation, AMonthOfBadWeatherPassesTheAudit) {
  for (const auto seed : {1, 2, 3}) expect_clean_audit(month, seed);
}

TEST(Simulation, AStormPassesTheAudit) {
  for (const auto seed : {1, 2, 3}) expect_clean_audit(storm, seed);
}

TEST(Simulation, TheSeedAloneDecidesARun) {
  const auto first = log_of(1);
  EXPECT_FALSE(first == log_of(2));
  EXPECT_TRUE(first == log_of(1));
}

}  // namespace
}  // namespace serene::simulation
