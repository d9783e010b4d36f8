#pragma once

#include <optional>

#include "actors/host/outcome.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// How long a request to another node's host may take: its time queued, and every redirect.
constexpr Duration fetch_timeout = 10min;

// Fetches `fetch.url`, or resumes a redirect chain. Each hop is a request of its own to its host's
// actor, on whichever node owns it (R5). Our own faults come back as deferrals, never as failures.
Task<Outcome> fetch_with_redirects(Actor& self, Fetch fetch,
                                   std::optional<RedirectChain> redirects = {});

// When to try again after a fault of ours, such as a node being out of reach.
Deferral deferral_for(Error fault, Time now);

// When to ask again. Another node's clock may be behind ours, and an operator may lift a pause.
Time time_to_come_back(const Deferral& deferral, Time now);

}  // namespace serene
