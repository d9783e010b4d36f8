#pragma once

#include <map>
#include <optional>

#include "actors/servers/strain.hpp"
#include "messages/server_requests.hpp"

namespace serene {

// The domain that was registered with a registry, such as "tumblr.com" or "bbc.co.uk".
std::string site_of(const std::string& host);

// Pauses all the names of a site once a few of them have refused us (R18).
class Sites {
 public:
  std::optional<Deferral> pause_of(const std::string& host, Time now) const;

  // Gives true if it begins a pause.
  bool note(const std::string& host, Load load, Duration asked_wait, Time now);

  void forget_calm_ones(Time now);
  bool empty() const { return strained_.empty(); }

 private:
  struct Site {
    Strain strain;
    Duration shortest_wait = Duration::max();  // of those that its names have asked for
    Time paused_until;
  };

  std::map<std::string, Site> strained_;
};

}  // namespace serene
