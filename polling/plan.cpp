#include "polling/plan.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace serene {
namespace {

// A choice of the next poll. After a poll that leaves `found` entries behind it, the rest of the
// plan costs `base - step * found`: a straight line, so two choices change places only once.
struct Choice {
  std::size_t step;
  double base;
  double best_below;  // it beats the later choices once `found` is less than this

  double cost(double found) const { return base - static_cast<double>(step) * found; }
};

}  // namespace

// Dynamic programming from the last step back to the first. A queue holds the choices that may yet
// be the best, which makes the time linear. An entry's delay is the time of the poll that finds it
// less its own time; the latter is the same in every plan, so the costs leave it out.
std::size_t first_planned_poll(std::span<const double> posted, std::span<const double> prices,
                               std::size_t least, std::size_t most) {
  const std::size_t last = posted.size() - 1;
  std::vector<double> cost_after(posted.size());
  std::vector<Choice> queue;
  queue.reserve(posted.size());
  std::size_t best = 0;

  const auto offer = [&](std::size_t step) {
    Choice choice{step, prices[step] + static_cast<double>(step) * posted[step] + cost_after[step],
                  std::numeric_limits<double>::infinity()};
    while (queue.size() > best) {
      const Choice& later = queue.back();
      choice.best_below = (later.base - choice.base) / static_cast<double>(later.step - step);
      // The later choice also loses once it is more than `most` steps away.
      if (later.step > most)
        choice.best_below = std::max(choice.best_below, posted[later.step - most]);
      if (queue.size() == best + 1 || choice.best_below < later.best_below) break;
      queue.pop_back();
    }
    queue.push_back(choice);
  };

  offer(last);
  for (std::size_t step = last; step-- > 0;) {
    if (step + least < last) offer(step + least);
    while (best + 1 < queue.size() &&
           (posted[step] < queue[best + 1].best_below || queue[best].step > step + most))
      ++best;
    cost_after[step] = queue[best].cost(posted[step]);
  }
  return queue[best].step;
}

}  // namespace serene
