#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <fstream>
#include <optional>
#include <ranges>

#include "tests/simulation/seeds.hpp"
#include "tests/simulation/simulation.hpp"
#include "util/probe.hpp"

namespace serene::simulation {
namespace {

constexpr auto usage =
    R"(Usage: simulate month|storm FIRST [LAST]   audit a run for each of these seeds
       simulate month|storm SEED --log FILE  also write its log, and narrate it
)";
constexpr std::size_t violations_shown = 5;

// A run of this many seeds must reach every probe.
constexpr std::size_t long_run = 1000;

std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

// Prints what is wrong with the run, if anything is.
Counts audit_run(const Scenario& scenario, std::uint64_t seed, const std::string& file) {
  auto [log, counts, failure] = simulate(scenario, seed, !file.empty());
  if (!file.empty()) {
    std::ofstream output{file};
    audit::write_log(log, output);
    if (!output.flush()) throw std::runtime_error{"cannot write " + file};
  }
  auto [violations, seen] = audit::judge(std::move(log));
  if (failure) violations = {*failure};
  for (const auto& each : violations | std::views::take(violations_shown))
    fmt::print("{} {}: {}\n", scenario.name, seed, describe(each));

  counts.merge(seen);
  counts[violations.empty() ? "seeds passed" : "seeds failed"] = 1;
  for (const auto& [name, times] : probes()) counts[fmt::format("probe: {}", name)] = times;
  return counts;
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
  auto totals = run_seeds(*first, *last, [&](std::uint64_t seed) {
    return audit_run(scenario, seed, logged ? words[3] : "");
  });
  std::size_t unreached = 0;
  for (const auto& [name, count] : totals) {
    fmt::print("{:>9} {}\n", count == 0 ? "never" : std::to_string(count), name);
    if (name.starts_with("probe") && count == 0) ++unreached;
  }
  const auto seeds = *last - *first + 1;
  return totals["seeds passed"] == seeds && (seeds < long_run || unreached == 0) ? 0 : 1;
}

}  // namespace
}  // namespace serene::simulation

int main(int argc, char** argv) {
  return serene::simulation::run({argv + 1, argv + argc});
}
