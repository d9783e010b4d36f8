#include "actors/runtime/context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace serene {
namespace {

std::optional<std::string> lack_in(const Environment& environment) {
  if (auto reason = environment.disk.blocked_reason()) return reason;
  if (auto reason = environment.transport.blocked_reason()) return reason;
  return environment.parser.blocked_reason();
}

}  // namespace

Context::Context(Settings all, const std::string& name, Environment surroundings)
    : live_settings{std::move(all)},
      self{node_named(settings(), name)},
      environment{std::move(surroundings)},
      store{environment.disk, environment.incarnation,
            [this](ShardWrite write, auto scheduled, bool has_events) {
              if (has_events) event_signal.raise();
              // A shard that is taken over brings its events, so any write may be the first sign.
              if (log_is_nearly_full()) tell<JanitorActor>(MakeRoom{});
              if (!scheduled.empty()) tell<SchedulerActor>(JobsScheduled{std::move(scheduled)});
              if (clustered()) tell<ReplicatorActor>(Written{std::move(write)});
            }} {
  value_or_throw(request_log.open(settings().request_log));
}

std::optional<std::string> Context::blocked_reason() const {
  if (!ownership.confirmed(now())) {
    const auto why = health.first_of({Problem::etcd_out_of_reach, Problem::not_admitted});
    return "cannot confirm ownership with etcd" + (why ? ": " + *why : "");
  }
  if (auto reason = health.first_of({Problem::service_down, Problem::no_signing_keys}))
    return reason;
  if (auto reason = lack_in(environment)) return reason;
  // The log comes last, since its cure is to read it, which the other faults may prevent.
  if (store.event_bytes() < settings().events.disk_budget) return std::nullopt;
  return fmt::format("the event log has reached its disk budget of {} bytes{}",
                     settings().events.disk_budget, health.text_of(Problem::log_held).value_or(""));
}

// A dead link blocks nothing, since only a request can show that it is back.
std::optional<std::string> Context::machine_problem() const {
  auto reason = lack_in(environment);
  return reason ? reason : health.text_of(Problem::link_dead);
}

std::optional<std::string> Context::trouble() const {
  if (auto reason = blocked_reason()) return reason;
  // The cluster may have taken its time from a wrong clock, unless this one has since come to
  // agree.
  if (const auto offset = std::min(std::chrono::abs(clock.offset()),
                                   std::chrono::abs(environment.clock.wall() - now()));
      offset > largest_clock_offset) {
    return fmt::format(
        "its machine's clock is {} from the cluster's time; correct the clocks, and then stop all "
        "the nodes before you start them",
        describe(offset));
  }
  return health.first_of({Problem::link_dead, Problem::etcd_read_only, Problem::shards_unserved,
                          Problem::peer_cut_off});
}

const NodeSettings& node_named(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings.nodes, name, &NodeSettings::name);
  if (found == settings.nodes.end()) {
    throw Failure{ErrorCode::bad_config, fmt::format("no node is named {}", in_quotes(name))};
  }
  return *found;
}

}  // namespace serene
