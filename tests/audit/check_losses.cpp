#include <algorithm>

#include "tests/audit/checks.hpp"

// Saying that a shard is given up excuses much, so a node may say it only while the log shows a
// cause, and not once every disk is back.
namespace audit {

void check_losses(const Evidence& evidence, Findings& findings) {
  Periods causes;
  for (const auto& fault : evidence.log.faults) {
    if (fault.kind == "clock") continue;
    const auto absence = evidence.until_recovered(fault);
    if (fault.kind == "volume" || absence.to - absence.from >= evidence.setup.give_up_after)
      causes.push_back({absence.from, absence.to + 3 * evidence.setup.recovery});
  }
  for (const auto& [node, statements] : evidence.nodes.statements()) {
    for (const auto& [period, said] : statements) {
      if (said->given_up.empty()) continue;
      findings.count("losses examined");
      if (time_outside(period, causes) == 0) continue;
      findings.broken("readiness", period.from, said->given_up.front(),
                      "node " + node + " says that its shard is given up, though no copy is away");
      break;
    }
  }
}

}  // namespace audit
