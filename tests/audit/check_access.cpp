#include <algorithm>

#include "tests/audit/checks.hpp"

// Who may see what: private feeds and the API's tokens.
namespace audit {

void check_private_feeds(const Evidence& evidence, Findings& findings) {
  const auto& feeds = evidence.setup.private_feeds;
  for (const auto& request : evidence.log.requests) {
    if (request.headers.contains("authorization") != feeds.contains(request.url)) {
      findings.broken("private", request, "credentials go to their own feed, and nowhere else");
    }
  }
  for (const auto& event : evidence.log.deliveries) {
    if (!feeds.contains(event.feed_url)) continue;
    findings.count("private events examined");
    const auto was_open = [&](const char* name) {
      return evidence.called(name, event.feed_url, event.asked, event.at);
    };
    if (evidence.subscribed(event.feed_url, event.asked) == Subscribed::no &&
        !was_open("subscribe") && !was_open("import")) {
      findings.broken("private", event.at, event.feed_url, "it was read after it was unsubscribed");
    }
  }
}

void check_tokens(const Evidence& evidence, Findings& findings) {
  for (const auto& use : evidence.log.calls) {
    if (use.name != "use token") continue;
    findings.count("tokens examined");
    const auto& calls = evidence.calls_about(use.url);
    // A node that a change did not reach soon stops taking any token.
    const auto was_done = [&](const char* name) {
      return std::ranges::any_of(calls, [&](const Call* call) {
        const auto lag = call->warned ? evidence.setup.recovery : 0;
        return call->name == name && call->error.empty() && call->end + lag < use.at;
      });
    };
    if (use.error.empty() && was_done("remove token"))
      findings.broken("commands", use.at, use.url, "a revoked token works");
    if (!use.error.empty() && was_done("add token") &&
        !evidence.called("remove token", use.url, 0, use.end))
      findings.broken("commands", use.at, use.url, "an acknowledged token is refused");
  }
}

}  // namespace audit
