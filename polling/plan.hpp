#pragma once

#include <cstddef>
#include <span>

namespace serene {

// Plans polls so that the entries' total delay, plus `prices[step]` for each poll, is least, and
// returns the step of the first. Time is counted in steps from a poll at step 0, and `posted[step]`
// is how many entries are expected before that step. Polls are `least` to `most` steps apart. Needs
// 1 <= least <= most < posted.size() == prices.size().
std::size_t first_planned_poll(std::span<const double> posted, std::span<const double> prices,
                               std::size_t least, std::size_t most);

}  // namespace serene
