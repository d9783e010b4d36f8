#pragma once

#include "actors/host/outcome.hpp"
#include "storage/store.hpp"

namespace serene {

// While an operator has asked for it, a feed's latest responses are kept.

bool is_captured(const Store& store, const Url& url, Time now);

// A capture that cannot be stored must not fail the poll, so this gives nothing.
void keep_response(Store& store, const Url& url, const Outcome& outcome,
                   std::vector<CapturedHop> hops, Time now);

// Starts or prolongs one, or with a time that has come, stops it. What is kept stays for a week
// more.
Result<bool> capture_until(Store& store, const Url& url, Time until);

}  // namespace serene
