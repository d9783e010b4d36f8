#include "tests/simulation/seeds.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <thread>

#include "util/codec.hpp"
#include "util/error.hpp"

namespace serene::simulation {
namespace {

// A run that takes this many seconds of CPU is going round in circles.
constexpr rlimit longest_run{1800, 1800};

struct Child {
  std::uint64_t seed = 0;
  std::shared_ptr<std::FILE> counts{std::tmpfile(), &std::fclose};
};

pid_t start(const Child& child, const std::function<Counts(std::uint64_t)>& run) {
  std::fflush(stdout);
  const auto process = fork();
  if (process < 0) throw Failure{ErrorCode::unavailable, "cannot start a process"};
  if (process > 0) return process;
  setrlimit(RLIMIT_CPU, &longest_run);
  fmt::print(child.counts.get(), "{}", encode(run(child.seed)));
  std::exit(0);
}

Counts counts_of(const Child& child, int status) {
  if (status != 0) {
    fmt::print("seed {} crashed\n", child.seed);
    return {{"seeds crashed", 1}};
  }
  std::string bytes(std::ftell(child.counts.get()), '\0');
  bytes.resize(pread(fileno(child.counts.get()), bytes.data(), bytes.size(), 0));
  return decode<Counts>(bytes);
}

}  // namespace

Counts run_seeds(std::uint64_t first, std::uint64_t last,
                 const std::function<Counts(std::uint64_t)>& run) {
  Counts totals;
  std::map<pid_t, Child> children;
  for (auto seed = first; seed <= last || !children.empty();) {
    if (seed <= last && children.size() < std::max(std::thread::hardware_concurrency(), 1U)) {
      const Child child{seed++};
      children.emplace(start(child, run), child);
      continue;
    }
    int status = 0;
    const auto ended = children.extract(wait(&status));
    for (const auto& [name, count] : counts_of(ended.mapped(), status)) totals[name] += count;
  }
  return totals;
}

}  // namespace serene::simulation
