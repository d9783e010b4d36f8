#pragma once

#include <map>
#include <string>

#include "actors/commands/call.hpp"

namespace serene {

struct HostLoad {
  std::size_t queued = 0;  // at the host's actor, or due and yet to reach it
  std::size_t in_flight = 0;
};

using HostLoads = std::map<std::string, HostLoad>;

inline HostLoads host_loads(Context& node, const JobQueueReport& queue) {
  HostLoads loads;
  for (const auto& [host, due] : queue.backlog) loads[host].queued = due;
  node.actor_stats.for_each(Kind::host, [&](const ActorStats::Live& host) {
    auto& load = loads[host.name];
    load.queued += host.queued;
    load.in_flight += host.in_flight ? 1 : 0;
  });
  return loads;
}

inline Task<HostLoads> ask_host_loads(const BasicCall& call) {
  co_return host_loads(call.node(), co_await call.ask(DescribeJobQueue{}));
}

}  // namespace serene
