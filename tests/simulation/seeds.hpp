#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace serene::simulation {

using Counts = std::map<std::string, std::size_t>;

// Calls `run` for each seed in a process of its own, one for each core at a time, since a broken
// invariant ends the process. Adds up the counts, with "seeds crashed" for those that gave none.
Counts run_seeds(std::uint64_t first, std::uint64_t last,
                 const std::function<Counts(std::uint64_t seed)>& run);

}  // namespace serene::simulation
