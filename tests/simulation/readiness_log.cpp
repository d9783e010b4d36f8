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
ReadinessLog::Seen ReadinessLog::look_at(Context& node, const std::optional<std::string>& trouble,
                                         const Seen& before) const {
  Seen seen{.state = state_of(trouble),
            .lacks_keys = trouble && trouble->find("signing") != std::string::npos};
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    const Shard shard = hosts_[index].second;
    const auto bit = std::uint64_t{1} << index;
    const bool has_it = node.ownership.phase(shard) != Ownership::Phase::absent;
    if (has_it || (trouble && node.ownership.owner(shard) == node.self.name)) seen.hosts |= bit;
    if (!node.ownership.given_up(shard) && (before.lost_before_opening & bit) == 0) continue;
    if (has_it) {
      seen.given_up |= bit;
    } else if (node.ownership.owner(shard) == node.self.name) {
      seen.lost_before_opening |= bit;
    }
  }
  return seen;
}

void ReadinessLog::note(const Process& process, Context& node) {
  const auto reason = node.trouble();
  const auto seen =
      process.in_sight() ? look_at(node, reason, last_.at(process.node())) : Seen{"silent"};
  if (std::exchange(last_.at(process.node()), seen) == seen) return;
  audit::Readiness row{.at = world_.stamp(),
                       .node = node.self.name,
                       .state = std::string{seen.state},
                       .reason = process.in_sight() ? reason.value_or("") : ""};
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    if ((seen.hosts >> index & 1U) != 0) row.hosts.push_back(hosts_[index].first);
    if ((seen.given_up >> index & 1U) != 0) row.given_up.push_back(hosts_[index].first);
  }
  world_.log.readiness.push_back(std::move(row));
}

}  // namespace serene::simulation
