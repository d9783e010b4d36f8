#include "tests/simulation/disasters.hpp"

#include <spdlog/spdlog.h>
#include <algorithm>

#include "tests/simulation/volatile_disk.hpp"

namespace serene::simulation {

Disasters::Disasters(World& world, Cluster& cluster, Faults& faults, Consumer& consumer)
    : world_{world}, cluster_{cluster}, faults_{faults} {
  world.now_and_then(world.scenario.between_disasters, [this, &consumer] {
    // Each may make the bot forget what it knew of every feed, and a run must still prove
    // something.
    constexpr std::size_t requests_before_second = 1000;
    if (begun_ == 2 || (begun_ == 1 && world_.log.requests.size() < requests_before_second)) return;
    ++begun_;
    // Events are at stake only if they are unread, and their feeds have moved on.
    const auto unread_for = 2 * world_.scenario.between_posts;
    if (dice_.percent(75)) consumer.stay_away(unread_for + 2 * faults_.time_to_recover());
    world_.after(unread_for, [this] {
      if (!world_.ending()) faults_.make_way_for(std::bind_front(&Disasters::begin, this));
    });
  });
}

void Disasters::begin(const Action& ended) {
  using Script = std::pair<std::string, void (Disasters::*)()>;
  static const std::vector<Script> scripts{
      {"two nodes stay away", &Disasters::two_nodes_stay_away},
      {"all nodes go down", &Disasters::all_nodes_go_down},
      {"volumes come late", &Disasters::volumes_come_late},
      {"volumes come late", &Disasters::volumes_come_late},
      {"etcd is emptied", &Disasters::etcd_is_emptied},
      {"a configuration is mistyped", &Disasters::configuration_is_mistyped},
      {"a second cluster is founded", &Disasters::second_cluster_is_founded},
      {"one clock is wrong", &Disasters::one_clock_is_wrong},
      {"clocks are not set", &Disasters::clocks_are_not_set}};
  const auto& [name, write_script] = dice_.one_of(scripts);
  spdlog::info("DISASTER {}", name);
  ++world_.counts["disasters: " + name];
  const auto first = dice_.below(node_count);
  const auto step = 1 + dice_.below(node_count - 1);
  nodes_ = {first, (first + step) % node_count, (first + 2 * step) % node_count};
  script_length_ = {};
  (this->*write_script)();
  then(ended);
}

void Disasters::then(Action step) {
  world_.after(script_length_, std::move(step));
}

void Disasters::note(const char* kind, std::size_t node, Duration length) {
  then([=, this] { faults_.note(kind, node, length); });
}

// The script goes on at once, so that several nodes may be down together.
void Disasters::take_down(std::size_t node, Duration length, const Action& meanwhile,
                          bool may_reboot) {
  note("crash", node, length);
  then([=, this] {
    spdlog::info("DOWN node {}", node);
    cluster_.crash(
        node, may_reboot && dice_.percent(50) ? Cluster::Death::power_cut : Cluster::Death::killed);
    meanwhile();
    world_.after(length, [=, this] {
      spdlog::info("UP node {}", node);
      cluster_.start(node);
    });
  });
}

void Disasters::restart_all(bool may_reboot, const Action& meanwhile) {
  for (const auto node : nodes_) take_down(node, 5s, [] {}, may_reboot);
  then([=, this] {
    for (const auto node : nodes_) cluster_.machine(node).clock_error = {};
    meanwhile();
  });
  wait(5s);
}

void Disasters::empty_etcd(Duration until_founded) {
  then([=, this] {
    const auto now = world_.stamp();
    world_.log.faults.push_back({"restore", now, now + in_seconds(until_founded)});
    cluster_.empty_etcd();
  });
}

// Mostly long enough for shards to be given up.
Duration Disasters::long_absence() {
  const auto patience = world_.give_up_after;
  if (dice_.percent(20)) return dice_.between(cluster_.lease(), patience);
  return patience + dice_.between(2 * cluster_.lease(), patience);
}

void Disasters::two_nodes_stay_away() {
  const auto one = long_absence();
  const auto other = long_absence();
  take_down(nodes_[0], one);
  wait(dice_.between(0ms, cluster_.lease()));
  take_down(nodes_[1], other);
  wait(std::max(one, other));
}

void Disasters::all_nodes_go_down() {
  const auto lease = cluster_.lease();
  Duration longest{};
  for (const auto node : nodes_) {
    const auto length =
        4 * lease + (dice_.percent(50) ? long_absence() : dice_.between(0ms, lease));
    take_down(node, length, [] {});
    longest = std::max(longest, length);
    wait(dice_.percent(50) ? 0ms : dice_.between(0ms, lease * 3 / 2));
  }
  wait(longest);
}

// What was written beneath a mount point is lost, so one node at a time is put right.
void Disasters::volumes_come_late() {
  const std::vector late(nodes_.begin(), nodes_.begin() + (dice_.percent(75) ? 2 : 1));
  const auto unmounted_for = long_absence();
  const auto lease = cluster_.lease();
  auto put_right_in = lease + unmounted_for;
  for (const auto node : late) {
    note("volume", node, put_right_in += faults_.time_to_recover());
    take_down(node, lease, [=, this] { cluster_.machine(node).is_mounted = false; });
  }
  wait(lease + unmounted_for + faults_.time_to_recover());
  for (const auto node : late) {
    take_down(node, 1s, [=, this] {
      cluster_.machine(node).is_mounted = true;
      VolatileDisk::erase(cluster_.machine(node).mount_point);
    });
    wait(faults_.time_to_recover());
  }
}

void Disasters::etcd_is_emptied() {
  const auto absence = dice_.percent(50) ? 0ms : long_absence();
  if (absence > 0ms) take_down(nodes_[0], absence);
  empty_etcd(std::min(absence, world_.give_up_after));
  wait(absence);
  // If the others have long founded the cluster anew, the node returns to copies of two foundings.
  if (absence > world_.give_up_after * 3 / 2) empty_etcd(0ms);
}

void Disasters::configuration_is_mistyped() {
  const auto node = nodes_[0];
  const auto mistake = dice_.percent(75) ? Mistake::etcd_prefix : Mistake::host_gap;
  // A cluster actor that is ended at a wait starts its deliberation again.
  const auto to_refuse = (world_.scenario.ended_at == nullptr ? 4 : 12) * cluster_.lease();
  const auto length = to_refuse + (mistake == Mistake::host_gap ? 0ms : long_absence());
  note("crash", node, length);
  take_down(node, 1s, [=, this] { cluster_.machine(node).mistake = mistake; });
  wait(length);
  take_down(node, 1s, [=, this] { cluster_.machine(node).mistake = Mistake::none; });
  wait(1s);
}

// A node with a mistyped prefix cannot know better while it reaches no other. If it reached
// publishers, no promise could be kept.
void Disasters::second_cluster_is_founded() {
  const auto node = nodes_[0];
  const auto length = world_.give_up_after + 4 * cluster_.lease();
  const auto isolate = [=, this](int change) {
    cluster_.machine(node).mistake = change > 0 ? Mistake::etcd_prefix : Mistake::none;
    for (const auto peer : {nodes_[1], nodes_[2]}) cluster_.cut_between(node, peer, change);
  };
  note("crash", node, length);
  take_down(node, 1s, [=] { isolate(1); });
  wait(1001ms);
  then([=, this] { cluster_.outages(node) = {.network = true, .hidden = true}; });
  wait(length);
  take_down(node, 1s, [=] { isolate(-1); });
  wait(1s);
}

void Disasters::one_clock_is_wrong() {
  auto& machine = cluster_.machine(nodes_[0]);
  const auto error = dice_.between(-30 * one_day, 30 * one_day);
  take_down(nodes_[0], 1s, [&machine, error] { machine.clock_error = error; });
  wait(long_absence());
  take_down(nodes_[0], 1s,
            [&machine, usual = machine.clock_error] { machine.clock_error = usual; });
  wait(1s);
}

// If no clock is right, the cluster keeps the wrong time until all its nodes are restarted.
void Disasters::clocks_are_not_set() {
  const std::vector unset(nodes_.begin(), nodes_.begin() + 1 + dice_.below(node_count));
  const auto length = long_absence();
  if (unset.size() == node_count) {
    then([=, this] {
      world_.log.faults.push_back({"clock", world_.stamp(), world_.stamp() + in_seconds(length)});
    });
  }
  restart_all(/*may_reboot=*/true, [=, this] {
    for (const auto node : unset) cluster_.machine(node).clock_error = -unset_clock;
  });
  wait(length);
  // After a reboot nothing could tell a clock that was set forward from a long stop.
  restart_all(/*may_reboot=*/false, [] {});
}

}  // namespace serene::simulation
