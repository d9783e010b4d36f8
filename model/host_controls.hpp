#pragma once

#include <map>
#include <optional>
#include <string>

#include "util/time.hpp"

namespace serene {

// What an operator has set for one host, with `pause` and `pace`.
struct HostControls {
  Time paused_until;
  std::optional<Duration> gap;

  bool operator==(const HostControls&) const = default;
  bool empty() const { return *this == HostControls{}; }
};

// `pause --all` pauses a name of this kind in each shard, which stands for all the shard's hosts.
inline bool stands_for_all(std::string_view host) {
  return host.starts_with('*');
}

using ControlsByHost = std::map<std::string, HostControls>;

}  // namespace serene
