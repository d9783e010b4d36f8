#include "tests/audit/audit.hpp"

#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {

Verdict judge(Log log) {
  const Evidence evidence{std::move(log)};
  Findings findings;
  for (const auto check :
       {check_identity, check_signatures, check_spacing, check_disallow, check_polls, check_pages,
        check_icons, check_hubs, check_delivery, check_progress, check_ready_polls, check_unready,
        check_blame, check_commands}) {
    check(evidence, findings);
  }
  for (const auto& hop : evidence.hops) {
    findings.count("requests");
    findings.count("requests: " + name_of(hop.purpose));
  }
  std::size_t excused = 0;
  for (const auto& visit : evidence.visits) {
    if (!visit.concluded() || !evidence.may_be_forgotten(visit)) continue;
    findings.count("allowance: answers close to a fault");
    ++excused;
  }
  const auto share = static_cast<double>(excused) / static_cast<double>(evidence.hops.size());
  if (share > evidence.setup.most_excused) {
    findings.broken("allowances", 0, "",
                    fmt::format("they cover {:.0f}% of the requests, so the run proves too little",
                                100 * share));
  }
  std::ranges::stable_sort(findings.verdict.violations, {}, &Violation::at);
  return findings.verdict;
}

std::string describe(const Violation& violation) {
  return fmt::format("{} at {:.3f} {:?}: {}", violation.promise, violation.at, violation.url,
                     violation.what);
}

}  // namespace audit
