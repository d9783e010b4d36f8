#include "tests/simulation/readiness_log.hpp"

namespace serene::simulation {
namespace {

std::string_view state_of(const std::optional<std::string>& blocked_reason) {
  if (!blocked_reason) return "ready";
  return blocked_reason->starts_with("the event log") ? "log full" : "not ready";
}

}  // namespace

ReadinessLog::ReadinessLog(World& world, const std::vector<std::string>& hosts) : world_{world} {
  for (const auto& host : hosts) hosts_.emplace_back(host, shard_of(host));
}

// A node that cannot write may claim a shard and be unable to open it.
std::uint64_t ReadinessLog::hosts_of(const Context& node, bool with_claimed) const {
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    const Shard shard = hosts_[index].second;
    if (node.ownership.phase(shard) != Ownership::Phase::absent ||
        (with_claimed && node.ownership.owner(shard) == node.self.name)) {
      bits |= std::uint64_t{1} << index;
    }
  }
  return bits;
}

void ReadinessLog::note(const Process& process, const Context& node) {
  const auto reason = node.trouble();
  const auto seen = process.running() ? Seen{state_of(reason), hosts_of(node, reason.has_value())}
                                      : Seen{"silent"};
  if (std::exchange(last_.at(process.node()), seen) == seen) return;
  audit::Readiness row{.at = world_.stamp(),
                       .node = node.self.name,
                       .state = std::string{seen.state},
                       .reason = process.running() ? reason.value_or("") : ""};
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    if ((seen.hosts >> index & 1U) != 0) row.hosts.push_back(hosts_[index].first);
  }
  world_.log.readiness.push_back(std::move(row));
}

}  // namespace serene::simulation
