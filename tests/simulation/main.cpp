#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <fstream>
#include <optional>
#include <span>

#include "tests/simulation/simulation.hpp"

namespace serene::simulation {
namespace {

constexpr auto usage =
    R"(Usage: simulate month|storm FIRST [LAST]   audit a run for each of these seeds
       simulate month|storm SEED --log FILE  also write its log, and narrate it
)";
constexpr std::size_t violations_shown = 5;

using Counts = std::map<std::string, std::size_t>;

std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

bool passes(const Scenario& scenario, std::uint64_t seed, const std::string& file, Counts& totals) {
  auto run = simulate(scenario, seed, !file.empty());
  if (!file.empty()) {
    std::ofstream output{file};
    audit::write_log(run.log, output);
    if (!output.flush()) throw std::runtime_error{"cannot write " + file};
  }
  const auto [violations, seen] = audit::judge(std::move(run.log));
  for (const auto& [name, count] : run.counts) totals[name] += count;
  for (const auto& [name, count] : seen) totals[name] += count;
  fmt::print("{} {}: {} violations\n", scenario.name, seed, violations.size());
  for (const auto& each :
       std::span{violations}.first(std::min(violations.size(), violations_shown))) {
    fmt::print("  {}\n", describe(each));
  }
  return violations.empty();
}

int run(const std::vector<std::string>& words) {
  const bool logged = words.size() == 4 && words[2] == "--log";
  const bool shaped = (logged || words.size() == 2 || words.size() == 3) &&
                      (words[0] == month.name || words[0] == storm.name);
  const auto first = shaped ? number(words[1]) : std::nullopt;
  const auto last = words.size() == 3 ? number(words[2]) : first;
  if (!first || !last || *last < *first) {
    fmt::print(stderr, usage);
    return 2;
  }
  const auto& scenario = words[0] == month.name ? month : storm;
  Counts totals{{"seeds failed", 0}};
  for (auto seed = *first; seed <= *last; ++seed) {
    bool passed = false;
    try {
      passed = passes(scenario, seed, logged ? words[3] : "", totals);
    } catch (const std::exception& error) {
      fmt::print("{} {}: {}\n", scenario.name, seed, error.what());
    }
    ++totals[passed ? "seeds passed" : "seeds failed"];
    std::fflush(stdout);
  }
  for (const auto& [name, count] : totals) fmt::print("{:>9} {}\n", count, name);
  return totals["seeds failed"] == 0 ? 0 : 1;
}

}  // namespace
}  // namespace serene::simulation

int main(int argc, char** argv) {
  return serene::simulation::run({argv + 1, argv + argc});
}
