#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {
namespace {

bool needs_static_address(Purpose purpose) {
  using enum Purpose;
  return purpose == poll || purpose == preview || purpose == page || purpose == icon ||
         purpose == hub;
}

}  // namespace

void check_identity(const Evidence& evidence, Findings& findings) {
  const auto& setup = evidence.setup;
  for (const auto& [request, url, purpose, decided] : evidence.hops) {
    if (const auto agent = header(request->headers, "user-agent"); agent != setup.user_agent) {
      findings.broken("P1", *request, fmt::format("the User-Agent is {:?}", agent));
    }
    // A form is for check_hubs to judge.
    const bool plain_get = request->method == "GET" && request->form.empty();
    if (purpose == Purpose::unexplained || !(plain_get || is_form_post(*request))) {
      findings.broken("P2", *request, "no subscription, feed or redirect called for this request");
    }
    if (needs_static_address(purpose) && std::ranges::count(setup.addresses, request->from) == 0) {
      findings.broken("P17", *request,
                      fmt::format("a {} left from {:?}", name_of(purpose), request->from));
    }
  }
  for (const auto& list : evidence.log.address_lists) {
    for (const auto& address : setup.addresses) {
      if (list.body.find('"' + address + '/') == std::string::npos) {
        findings.broken("P17", list.at, "/bot/ips.json", address + " is not listed");
      }
    }
  }
}

}  // namespace audit
