#pragma once

#include "base/fields.hpp"

namespace serene {

// What the application has asked of one feed, apart from all that polling learns. It has no
// settings so far. A field that is added here is kept in etcd and in the store, and so survives a
// failover.
struct Subscription {
  SERENE_RECORD()
};

}  // namespace serene
