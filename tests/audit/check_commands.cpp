#include "tests/audit/checks.hpp"

// A subscription or a pause that was acknowledged lasts until it is ended. That an ended
// subscription stays so is part of P2.
namespace audit {

void check_commands(const Evidence& evidence, Findings& findings) {
  for (const auto& call : evidence.log.calls) {
    if (call.name != "refresh" || evidence.subscribed(call.url, call.at) != Subscribed::yes)
      continue;
    findings.count("subscriptions examined");
    if (call.error == "not_found" && evidence.stayed_subscribed(call.url, call.at, call.end)) {
      findings.broken("commands", call.at, call.url, "an acknowledged subscription has vanished");
    }
  }
  for (const auto& [host, pauses] : evidence.surely_paused) {
    for (const auto& pause : pauses) {
      findings.count("pauses examined");
      // A request may have been on its way.
      const Period quiet{pause.from + evidence.setup.copy_lag, pause.to};
      for (const auto& hop : evidence.hops) {
        if (quiet.from < hop.decided && hop.decided < quiet.to &&
            evidence.host_of(hop.url) == host) {
          findings.broken("commands", *hop.request, "an operator had paused the host");
        }
      }
    }
  }
}

}  // namespace audit
