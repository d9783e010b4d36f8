#pragma once

#include <memory>

#include "model/settings.hpp"
#include "net/etcd/coordinator.hpp"

namespace serene {

// A client of etcd's JSON gateway that moves to the next endpoint when one fails. Keys are used as
// given: the caller adds the prefix. Writes that are not urgent apply in the order issued, and no
// queue of them or of paged reads delays `announce`, an urgent write or an unlimited read. Failures
// are `unavailable`, as is whatever is outstanding when the client is destroyed. Throws Failure if
// the password cannot be read.
std::unique_ptr<Coordinator> make_etcd_coordinator(const EtcdSettings& settings);

}  // namespace serene
