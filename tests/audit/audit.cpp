#include "tests/audit/audit.hpp"

#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {

Verdict judge(Log log) {
  const Evidence evidence{std::move(log)};
  Findings findings;
  for (const auto check :
       {check_identity, check_signatures,    check_spacing, check_addresses, check_disallow,
        check_polls,    check_pages,         check_icons,   check_hubs,      check_delivery,
        check_progress, check_ready_polls,   check_unready, check_blame,     check_commands,
        check_shown,    check_private_feeds, check_tokens,  check_losses,    check_allowances}) {
    check(evidence, findings);
  }
  for (const auto& hop : evidence.hops) {
    findings.count("requests");
    findings.count("requests: " + name_of(hop.purpose));
  }
  std::ranges::stable_sort(findings.verdict.violations, {}, &Violation::at);
  return findings.verdict;
}

std::string describe(const Violation& violation) {
  return fmt::format("{} at {:.3f} {:?}: {}", violation.promise, violation.at, violation.url,
                     violation.what);
}

}  // namespace audit
