#include "tests/simulation/operator.hpp"

#include <fmt/format.h>

namespace serene::simulation {

Operator::Operator(World& world, Cluster& cluster, std::vector<std::string> hosts)
    : world_{world}, cluster_{cluster}, hosts_{std::move(hosts)} {
  world.now_and_then(world.scenario.length / 20, [this] { pause_some_host(); });
  world.now_and_then(world.scenario.length / 6, [this] { pace_some_host(); });
  world.now_and_then(world.scenario.length / 6, [this] { reload(); });
  world.now_and_then(world.scenario.length / 4, [this] {
    cluster_.execute(
        {"consumers seek",
         {{"name", "reader"}, {"time", to_rfc3339(VirtualTime::start - unset_clock)}}},
        [this, at = world_.stamp()](const std::optional<TextReply>& reply) {
          world_.log.calls.push_back({at, world_.stamp(), "seek", "", error_in(reply)});
          if (reply && !reply->error) ++world_.counts["seeks"];
        });
  });
}

void Operator::pace_some_host() {
  const auto host = world_.dice.one_of(hosts_);
  audit::Call call{.at = world_.stamp(), .name = "pace", .url = "http://" + host + "/"};
  TextCommand command{"pace", {{"host", host}}};
  if (world_.dice.percent(70)) {
    call.gap = static_cast<double>(2 + world_.dice.below(3));
    command.arguments["gap"] = fmt::format("{}s", call.gap);
  }
  cluster_.execute(command, [this, call](const auto& reply) {
    auto& ended = world_.log.calls.emplace_back(call);
    ended.end = world_.stamp();
    ended.error = error_in(reply);
  });
}

void Operator::reload() {
  const auto& scenario = world_.scenario;
  world_.usual_interval =
      world_.dice.between(scenario.usual_interval / 2, scenario.usual_interval * 3 / 2);
  world_.events.disk_budget += world_.events.disk_budget * scenario.budget_growth / 100;
  cluster_.reload();
}

void Operator::pause_some_host() {
  if (std::exchange(busy_, true)) return;
  const auto host = world_.dice.one_of(hosts_);
  call("pause", host, [this, host](bool paused) {
    world_.after(world_.dice.between(1s, world_.scenario.length / 15),
                 [=, this] { resume(host, !paused); });
  });
}

// A pause that got no answer may yet take effect, so its host is resumed again later.
void Operator::resume(const std::string& host, bool once_more) {
  call("resume", host, [=, this](bool resumed) {
    busy_ = !resumed || once_more;
    if (busy_)
      world_.after(resumed ? 11min : cluster_.lease(),
                   [=, this] { resume(host, !resumed && once_more); });
  });
}

void Operator::call(const std::string& name, const std::string& host,
                    const std::function<void(bool)>& then) {
  cluster_.execute({name, {{"host", host}}}, [=, this, at = world_.stamp()](const auto& reply) {
    world_.log.calls.push_back({at, world_.stamp(), name, "http://" + host + "/", error_in(reply)});
    then(error_in(reply).empty());
  });
}

}  // namespace serene::simulation
