#pragma once

#include "actors/host/outcome.hpp"
#include "actors/runtime/actor.hpp"
#include "net/signing/sealing.hpp"

namespace serene {

// Nothing for a feed that is not private. The key is read each time, so a node needs no restart
// once it has been given the file.
Result<std::optional<FeedSecret>> secret_of(const Settings& settings,
                                            const Subscription& subscription);

// As fetch_with_redirects, at the feed's real URL and with its credentials if it has a secret.
Task<Outcome> fetch_feed(Actor& self, Fetch fetch, const std::optional<FeedSecret>& secret,
                         const std::optional<RedirectChain>& redirects = {});

// Where a document's relative links start. They must not carry a secret into an entry.
std::string base_url_of(const Outcome& outcome);

// A feed may give its own URL as its site's, and a login page as the place to return to.
void remove_secret(Result<FeedPart>& part, const std::string& secret);

}  // namespace serene
