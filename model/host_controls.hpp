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

using ControlsByHost = std::map<std::string, HostControls>;

}  // namespace serene
