#pragma once

#include "actors/runtime/actor.hpp"
#include "model/redirect_chain.hpp"

namespace serene {

// After a successful fetch of `url` that took these redirects: finds whether another subscribed
// feed leads there too, and if that is news, stores and announces `same_as`. If a shard is out of
// reach, things stay as they are until the next poll.
Task<> review_same_as(Actor& self, const Url& url, const RedirectChain& redirects);

}  // namespace serene
