#pragma once

#include "messages/requests.hpp"
#include "storage/store.hpp"

namespace serene {

// Whether another feed at the fetch's host name has just fallen due, or does so `within` that time.
bool has_poll_nearly_due(const Store& store, const Fetch& fetch, Time now, Duration within);

}  // namespace serene
