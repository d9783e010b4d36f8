#include "model/lineage.hpp"

#include <algorithm>

namespace serene {
namespace {

std::optional<EpochEnd> end_of_epoch(const Lineage& lineage, std::uint64_t epoch) {
  std::optional<EpochEnd> furthest;
  for (const auto* history : {&lineage.own, &lineage.carried}) {
    for (const auto& end : *history) {
      if (end.epoch == epoch && (!furthest || end.sequence > furthest->sequence)) furthest = end;
    }
  }
  return furthest;
}

}  // namespace

bool Lineage::covers(Position copy) const {
  const auto end = end_of_epoch(*this, copy.epoch);
  return copy == Position{} || (end && end->sequence >= copy.sequence);
}

std::optional<EpochEnd> Lineage::last_covered(const History& other) const {
  std::optional<EpochEnd> last;
  for (const auto& theirs : other) {
    if (const auto ours = end_of_epoch(*this, theirs.epoch))
      last = ours->sequence < theirs.sequence ? *ours : theirs;
  }
  return last;
}

History Lineage::carried_with(const Lineage& other) const {
  auto all = carried;
  for (const auto* history : {&other.carried, &other.own}) {
    std::ranges::copy_if(*history, std::back_inserter(all),
                         [this](const EpochEnd& end) { return !covers(end.version()); });
  }
  if (all.size() > epochs_remembered) all.erase(all.begin(), all.end() - epochs_remembered);
  return all;
}

}  // namespace serene
