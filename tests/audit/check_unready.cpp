#include <cmath>

#include "tests/audit/checks.hpp"

// Saying "not ready" excuses lateness, so a node may say it only while the log shows a cause.
namespace audit {
namespace {

// Until the consumer has acknowledged all that filled the log, and while the node takes on more.
Periods causes_of_full_log(const Evidence& evidence, const Statement& statement) {
  const auto& full = statement.period;
  const auto& reads = evidence.log.reads;
  const auto caught_up_after = [&](Seconds time) -> Seconds {
    const auto found = std::ranges::find_if(reads, [&](const Read& read) {
      return read.at >= time && read.complete && read.events == 0;
    });
    return found == reads.end() ? INFINITY : found->end;
  };
  Periods causes{{full.from, caught_up_after(full.from)}};
  // A seek takes the consumer back, to events that may not have been dropped yet.
  for (const auto& call : evidence.log.calls) {
    if (call.name == "seek" && full.meets({call.at, call.end}))
      causes.push_back({call.at, caught_up_after(call.end)});
  }
  for (const auto& host : statement.said->hosts) {
    for (const Seconds at : evidence.nodes.takeovers(host))
      causes.push_back({at, at + evidence.setup.noticing});
  }
  return causes;
}

void check_node(const Evidence& evidence, const std::string& node,
                const std::vector<Statement>& statements, Findings& findings) {
  // A node without the keys depends on the others for its signatures.
  const auto any_fault = evidence.disturbed({});
  Periods faults{any_fault.front()};
  for (const auto& fault : evidence.log.faults) {
    if (fault.touches(node)) faults.push_back(evidence.until_recovered(fault));
  }
  for (const auto& outage : evidence.log.outages) {
    // Only a request shows that a gateway is back, and the node may have none to make (R19).
    const Seconds unconfirmed = outage.kind == "gateway" ? 2 * minute + 15 : 0;
    if (outage.node == node) faults.push_back({outage.at, outage.until + unconfirmed});
  }
  Seconds without_cause = 0;  // since it last said something else
  for (const auto& each : statements) {
    if (!each.unready()) {
      without_cause = 0;
      continue;
    }
    findings.count("readiness: " + each.said->state);
    auto causes = each.said->reason.find("signing") == std::string::npos ? faults : any_fault;
    append(causes, faults);
    if (each.log_full()) append(causes, causes_of_full_log(evidence, each));
    const Period period{each.period.from, std::min(each.period.to, evidence.log.end->at)};
    without_cause += time_outside(period, std::move(causes));
    if (without_cause <= evidence.setup.noticing) continue;
    findings.broken("readiness", period.from, node,
                    fmt::format("not ready for {:.0f} s without a cause, saying {:?}",
                                without_cause, each.said->reason));
    without_cause = 0;
  }
}

}  // namespace

void check_unready(const Evidence& evidence, Findings& findings) {
  if (!evidence.log.end) return;
  for (const auto& [node, statements] : evidence.nodes.statements()) {
    check_node(evidence, node, statements, findings);
  }
}

}  // namespace audit
