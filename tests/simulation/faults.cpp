#include "tests/simulation/faults.hpp"

#include <spdlog/spdlog.h>

namespace serene::simulation {
namespace {

// In leases: how long an owner may take to replace a standby that has stopped following, and how
// long until every shard is sure to have two copies again.
constexpr int standby_replaced = 3;
constexpr int copies_restored = 6;

}  // namespace

Faults::Faults(World& world, Cluster& cluster, Internet& internet)
    : world_{world}, cluster_{cluster}, internet_{internet} {
  world.now_and_then(world.scenario.between_faults, [this] { brew(); });
  world.after(world.dice.between(0ms, world.scenario.length / 2), [this] { rotate_key(); });
}

// Most faults wait for a request, and strike its node as it is sent, under way or just answered.
void Faults::brew() {
  auto& dice = world_.dice;
  if (dice.percent(20)) return strike(dice.below(node_count));
  internet_.before_next_send = [this, &dice](std::size_t sender, Duration takes) {
    if (dice.percent(8) && may_strike(sender)) return freeze(sender, some_length());
    const auto node = dice.percent(75) ? sender : dice.below(node_count);
    const auto delay =
        dice.percent(50) ? dice.between(0ms, takes) : takes + dice.between(0ms, 150ms);
    world_.after(delay, [this, node] { strike(node); });
  };
}

bool Faults::may_strike(std::size_t node) const {
  return !world_.ending() && world_.now() >= no_faults_until_ && !troubled_.contains(node) &&
         troubled_.size() < 2;
}

Duration Faults::some_length() {
  constexpr std::array longest_in_tenths{2, 10, 20, 60};
  return world_.dice.between(10ms, cluster_.lease() * world_.dice.one_of(longest_in_tenths) / 10);
}

void Faults::strike(std::size_t node) {
  if (!may_strike(node)) return;
  auto& dice = world_.dice;
  const auto length = some_length();
  const auto next = (node + 1) % node_count;
  const auto previous = (node + 2) % node_count;
  const auto from_etcd = [=, this](int change) { cluster_.cut_from_etcd(node, change); };
  const auto from_next = [=, this](int change) { cluster_.cut_between(node, next, change); };
  const auto from_peers = [=, this](int change) {
    from_next(change);
    cluster_.cut_between(node, previous, change);
  };
  const auto from_all = [=](int change) {
    from_etcd(change);
    from_peers(change);
  };
  const auto no_quorum = [this](int change) {
    for (std::size_t each = 0; each < node_count; ++each) cluster_.cut_from_etcd(each, change);
  };
  const std::array<Action, 13> faults{
      [&] { crash(node, length, false); },
      [&] { crash(node, length, false); },
      [&] { crash(node, length, settled()); },
      [&] { restart(node, length); },
      [&] { drain(node, length); },
      [&] { freeze(node, length); },
      [&] { cut("cut from etcd", node, length, true, from_etcd); },
      [&] { cut("cut from one peer", node, length, false, from_next); },
      [&] { cut("cut from both peers", node, length, false, from_peers); },
      [&] { cut("cut from everything", node, length, true, from_all); },
      [&] { cut("etcd down", node, length, true, no_quorum); },
      [&] { outage("network", &Outages::network, node, length); },
      [&] { outage("disk", &Outages::disk, node, length); }};
  dice.one_of(faults)();
  // Trouble comes in pairs.
  if (dice.percent(20))
    world_.after(some_length(), [this, &dice] { strike(dice.below(node_count)); });
}

void Faults::crash(std::size_t node, Duration length, bool wipe) {
  const bool power_cut = world_.dice.percent(60);
  const char* name = power_cut ? "power cut" : "kill";
  begin(wipe ? "wiped disk" : name, node);
  note("crash", node, length);
  cluster_.crash(node, power_cut ? Cluster::Death::power_cut : Cluster::Death::killed);
  if (wipe) {
    cluster_.wipe(node);
    no_faults_until_ = world_.now() + length + copies_restored * cluster_.lease();
  }
  end_after(length, node, [this, node] { cluster_.start(node); });
}

void Faults::restart(std::size_t node, Duration length) {
  if (!troubled_.contains(node)) begin("restart", node);
  note("stop", node, length + 3 * cluster_.lease());
  cluster_.stop(node, [=, this](bool clean) {
    if (!clean) note("crash", node, length);
    end_after(length, node, [this, node] { cluster_.start(node); });
  });
}

// A drained node takes shards again only after a restart.
void Faults::drain(std::size_t node, Duration length) {
  begin("drain", node);
  note("stop", node, 3 * cluster_.lease());
  cluster_.execute({"drain", {{"name", std::to_string(node)}}}, [=, this](const auto& /*reply*/) {
    world_.after(length, [=, this] { restart(node, length); });
  });
}

void Faults::freeze(std::size_t node, Duration length) {
  begin("freeze", node);
  note("freeze", node, length);
  cluster_.freeze(node);
  end_after(length, node, [this, node] { cluster_.thaw(node); });
}

void Faults::cut(const char* name, std::size_t node, Duration length, bool loses_lease,
                 const std::function<void(int)>& apply) {
  begin(name, node);
  note("cut", node, length);
  if (loses_lease) {
    // It works on until its lease ends, but its successor takes no more of its writes.
    auto last_write = world_.log.faults.back();
    const auto lease = in_seconds(cluster_.lease());
    last_write.at += lease;
    last_write.uncopied = lease;
    world_.log.faults.push_back(last_write);
  }
  apply(1);
  end_after(length, node, [apply] { apply(-1); });
}

void Faults::outage(const char* kind, bool Outages::* part, std::size_t node, Duration length) {
  // Some last long enough for many polls to fall due.
  if (world_.dice.percent(30)) {
    const auto left = VirtualTime::start + world_.scenario.length - world_.now();
    length += world_.dice.between(0ms, std::min<Duration>(world_.scenario.length / 15, left));
  }
  begin(fmt::format("{} outage", kind).c_str(), node);
  world_.log.outages.push_back(
      {kind, world_.stamp(), world_.stamp() + in_seconds(length), std::to_string(node)});
  if (part == &Outages::disk) disk_full_until_ = std::max(disk_full_until_, world_.now() + length);
  cluster_.outages(node).*part = true;
  end_after(length, node, [=, this] { cluster_.outages(node).*part = false; });
}

void Faults::begin(const char* name, std::size_t node) {
  spdlog::info("FAULT {} on node {}", name, node);
  ++world_.counts["faults"];
  ++world_.counts[std::string{"faults: "} + name];
  troubled_.insert(node);
}

// For how long an owner's standby may not have followed it. One with a full disk stops following
// at the first write that it refuses, which may come at any time in the outage.
Duration Faults::time_without_standby() const {
  const auto longest = standby_replaced * cluster_.lease();
  if (world_.now() < disk_full_until_ + cluster_.lease()) return longest;
  const auto since_last = world_.now() - last_began_;
  return since_last < longest ? since_last : 0ms;
}

void Faults::note(const char* kind, std::size_t node, Duration length) {
  world_.log.faults.push_back({.kind = kind,
                               .at = world_.stamp(),
                               .until = world_.stamp() + in_seconds(length),
                               .address = cluster_.address(node),
                               .uncopied = in_seconds(time_without_standby())});
  last_began_ = world_.now();
}

void Faults::end_after(Duration length, std::size_t node, const Action& mend) {
  world_.after(length, [=, this] {
    spdlog::info("MENDED node {}", node);
    mend();
    troubled_.erase(node);
    last_ended_ = world_.now();
  });
}

bool Faults::settled() const {
  return clear() && world_.now() > last_ended_ + cluster_.lease() * copies_restored;
}

// A node that is away during a rotation publishes the new key late, as `keys rotate` warns.
void Faults::rotate_key() {
  if (world_.ending()) return;
  if (!settled()) return world_.after(cluster_.lease(), [this] { rotate_key(); });
  cluster_.execute({"keys rotate"}, [this](const std::optional<TextReply>& reply) {
    if (reply && !reply->error) ++world_.counts["keys rotated"];
  });
}

}  // namespace serene::simulation
