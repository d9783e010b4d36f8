#include "actors/runtime/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "base/text.hpp"

namespace serene {

Context::Context(Settings all, const std::string& name, Environment surroundings)
    : settings{std::move(all)},
      self{node_named(settings, name)},
      environment{std::move(surroundings)},
      store{environment.disk, environment.incarnation, [this](ShardWrite write, auto scheduled) {
              if (!scheduled.empty()) tell<SchedulerActor>(JobsScheduled{std::move(scheduled)});
              if (clustered()) tell<ReplicatorActor>(Written{std::move(write)});
            }} {}

std::optional<std::string> Context::blocked_reason() const {
  if (!ownership.confirmed(now())) {
    const auto problem = coordinator_problem.get();
    return "cannot confirm ownership with etcd" + (problem.empty() ? "" : ": " + problem);
  }
  if (store.event_bytes() >= settings.events.disk_budget) {
    return fmt::format(
        "the event log has reached its disk budget of {} bytes; let the consumers catch up, remove "
        "one that is gone, shorten the retention or raise the budget",
        settings.events.disk_budget);
  }
  return environment.disk.blocked_reason();
}

const NodeSettings& node_named(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings.nodes, name, &NodeSettings::name);
  if (found == settings.nodes.end()) {
    throw Failure{ErrorCode::bad_config, fmt::format("no node is named {}", in_quotes(name))};
  }
  return *found;
}

}  // namespace serene
