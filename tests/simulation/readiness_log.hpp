#pragma once

#include <string>
#include <utility>
#include <vector>

#include "actors/runtime/context.hpp"
#include "tests/simulation/world.hpp"

namespace serene::simulation {

// Logs each change in what a node says of its readiness, and in the hosts that it has.
class ReadinessLog {
 public:
  ReadinessLog(World& world, const std::vector<std::string>& hosts);

  void note(const Process& process, Context& node);

 private:
  struct Seen {
    std::string_view state;
    std::uint64_t hosts = 0;  // a bit for each, since this is worked out after every step
    std::uint64_t given_up = 0;
    std::uint64_t lost_before_opening = 0;  // whose loss may be written off before it is logged
    bool lacks_keys = false;                // which another node's fault may cause
    bool operator==(const Seen&) const = default;
  };

  Seen look_at(Context& node, const std::optional<std::string>& trouble, const Seen& before) const;

  World& world_;
  std::vector<std::pair<std::string, Shard>> hosts_;
  std::array<Seen, node_count> last_;
};

}  // namespace serene::simulation
