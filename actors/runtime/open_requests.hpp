#pragma once

#include <mutex>
#include <set>
#include <string>

#include "util/invariant.hpp"

namespace serene {

// Holds a node to one request a host (R1), across all the actors that the host has had there.
class OpenRequests {
 public:
  void begin(const std::string& host) {
    if (!costly_invariants) return;
    const std::scoped_lock lock{mutex_};
    invariant(hosts_.insert(host).second, "a node has one request open to a host");
  }

  void end(const std::string& host) {
    if (!costly_invariants) return;
    const std::scoped_lock lock{mutex_};
    hosts_.erase(host);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> hosts_;
};

}  // namespace serene
