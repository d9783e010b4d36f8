#pragma once

#include <memory>

#include "base/settings.hpp"
#include "net/etcd/coordinator.hpp"

namespace serene {

// A client of etcd's JSON gateway that moves to the next endpoint when one fails. Keys are used as
// given: the caller adds the prefix. Unguarded writes apply in the order issued, and no queue of
// them or of paged reads delays `announce`, a guarded write or an unlimited read. Failures are
// `unavailable`, as is whatever is outstanding when the client is destroyed.
std::unique_ptr<Coordinator> make_etcd_coordinator(const EtcdSettings& settings);

}  // namespace serene
