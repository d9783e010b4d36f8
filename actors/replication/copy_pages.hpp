#pragma once

#include "messages/cluster_requests.hpp"
#include "storage/store.hpp"

namespace serene {

// The next of the instructions and events that the copy in this store has gained since it parted
// from the owner's.
Result<CopyPage> read_copy(const Store& store, const ReadCopy& request,
                           const ReplicationLimits& limits);

}  // namespace serene
