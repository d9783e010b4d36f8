#include "tests/simulation/faults.hpp"
#include "util/probe.hpp"

#include <spdlog/spdlog.h>

namespace serene::simulation {
namespace {

// In leases: how long an owner may take to unlist a standby that has stopped following, and how
// long until every shard is sure to have two copies again.
constexpr int standby_replaced = 2;
constexpr int copies_restored = 6;

}  // namespace

Faults::Faults(World& world, Cluster& cluster, Internet& internet)
    : world_{world}, cluster_{cluster} {
  // The auditor takes events' times for real ones, so the right clock must be heard first.
  no_faults_until_ = world.now() + cluster.lease();
  for (auto& [name, times] : probes()) times = 0;
  internet.before_send = std::bind_front(&Faults::before_send, this);
  world.now_and_then(world.scenario.between_faults, [this] {
    if (world_.dice.percent(20)) return strike(world_.dice.below(node_count));
    lying_in_wait_until_ = world_.now() + world_.scenario.between_faults / 2;
  });
  world.after(world.dice.between(0ms, world.scenario.length / 2), [this] { rotate_key(); });
  world.now_and_then(world.scenario.length / 6, [this] { take_backups(); });
}

// Most faults wait for a request, and strike its node as it is sent, under way or just answered.
void Faults::before_send(std::size_t sender, const Url& url, Duration takes) {
  auto& dice = world_.dice;
  if (world_.now() > lying_in_wait_until_ || (Publishers::is_calm(url.host()) && dice.percent(75)))
    return;
  lying_in_wait_until_ = {};
  if (dice.percent(8) && may_strike(sender)) return freeze(sender, some_length());
  const auto node = dice.percent(75) ? sender : dice.below(node_count);
  const auto delay = dice.percent(50) ? dice.between(0ms, takes) : takes + dice.between(0ms, 150ms);
  world_.after(delay, [this, node] { strike(node); });
}

void Faults::aim_at(const std::string& host) {
  auto& dice = world_.dice;
  if (dice.percent(60)) return;
  world_.after(dice.between(0ms, 30ms), [this, &dice, node = cluster_.owner_of(host)] {
    if (!may_strike(node)) return;
    dice.percent(60) ? crash(node, some_length(), DiskFate::kept) : strike(node);
  });
}

bool Faults::aim_at_news(const std::string& host) {
  auto& dice = world_.dice;
  const auto node = cluster_.owner_of(host);
  if (dice.percent(98) || !troubled_.empty() || !may_strike(node)) return false;
  const auto length = dice.between(150ms, 500ms);
  cut_links(node, {(node + 1) % node_count, (node + 2) % node_count}, length);
  // Or what the cut held back would still arrive.
  world_.after(length - 1ms, [this, node] { cluster_.reset_connections(node); });
  world_.after(length, [this, &dice, node] {
    if (may_strike(node)) crash(node, dice.between(0ms, 20 * cluster_.lease()), DiskFate::kept);
  });
  return true;
}

void Faults::aim_at_copying() {
  auto& dice = world_.dice;
  const auto has_risen = [](std::size_t& seen, std::size_t count) {
    return std::exchange(seen, count) < count;
  };
  const bool sending = has_risen(parts_seen_, times_reached<"a transfer has several parts">);
  const bool reading = has_risen(carries_seen_, times_reached<"events are carried">);
  const bool strikes = (sending && dice.below(200) == 0) || (reading && dice.percent(15));
  if (!strikes) return;
  world_.after(dice.between(0ms, 10ms), [this, &dice, sending, node = dice.below(node_count)] {
    if (world_.ending() || !cluster_.process(node).running()) return;
    ++world_.counts["faults: copying interrupted"];
    if (sending && dice.percent(50)) {
      note("service", node, 1s);
      return cluster_.fail_standby(node);
    }
    note("link", node, cluster_.lease() / 5);
    note_peers({(node + 1) % node_count, (node + 2) % node_count});
    cluster_.reset_connections(node);
  });
}

void Faults::make_way_for(const std::function<void(Action)>& disaster) {
  if (std::exchange(suspended_, true)) return;
  const auto ended = [this] { world_.after(time_to_recover(), [this] { suspended_ = false; }); };
  when_settled([=] { disaster(ended); });
}

void Faults::when_settled(const Action& then) {
  settled() ? then() : world_.after(cluster_.lease(), [=, this] { when_settled(then); });
}

Duration Faults::time_to_recover() const {
  return copies_restored * cluster_.lease();
}

bool Faults::may_strike(std::size_t node) const {
  return !world_.ending() && !suspended_ && world_.now() >= no_faults_until_ &&
         !troubled_.contains(node) && troubled_.size() < 2;
}

bool Faults::crash_next(std::size_t node) {
  if (!may_strike(node)) return false;
  world_.after(0ms, [this, node] { crash(node, 1s, DiskFate::kept); });
  return true;
}

Duration Faults::some_length() {
  constexpr std::array longest_in_tenths{3, 15, 30, 90};
  return world_.dice.between(10ms, cluster_.lease() * world_.dice.one_of(longest_in_tenths) / 10);
}

void Faults::strike(std::size_t node) {
  if (!may_strike(node)) return;
  auto& dice = world_.dice;
  const auto length = some_length();
  const auto next = (node + 1) % node_count;
  const auto previous = (node + 2) % node_count;
  const auto from_etcd = [=, this](int change) { cluster_.cut_from_etcd(node, change); };
  const auto from_all = [=, this](int change) {
    from_etcd(change);
    for (const auto peer : {next, previous}) cluster_.cut_between(node, peer, change);
  };
  const auto no_quorum = [this](int change) {
    for (std::size_t each = 0; each < node_count; ++each) cluster_.cut_from_etcd(each, change);
  };
  const auto no_space = [this](int change) { cluster_.fill_etcd(change); };
  const auto back_in_time = [=, this](int change) {
    no_quorum(change);
    if (change < 0) cluster_.restore_etcd();
    no_faults_until_ = world_.now() + length + time_to_recover();
  };
  // Data is destroyed only while all of it is somewhere else too.
  const bool may_restore = settled() && has_backups_;
  const std::array<Action, 21> faults{
      [&] { crash(node, length, DiskFate::kept); },
      [&] { crash(node, length, DiskFate::kept); },
      [&] { crash(node, length, settled() ? DiskFate::wiped : DiskFate::kept); },
      [&] { may_restore ? crash(node, length, DiskFate::restored) : restart(node, length); },
      [&] { restart(node, length); },
      [&] { drain(node, length); },
      [&] { freeze(node, length); },
      [&] { cut("cut from etcd", "etcd", node, length, from_etcd); },
      [&] { cut_links(node, {next}, length); },
      [&] { cut_links(node, {next, previous}, length); },
      [&] { cut("cut from everything", "cut", node, length, from_all); },
      [&] { etcd_fault("etcd down", "etcd", node, length, no_quorum); },
      [&] { etcd_fault("etcd full", "etcd", node, length, no_space); },
      [&] {
        if (may_restore) etcd_fault("etcd restored", "restore", node, length, back_in_time);
      },
      [&] {
        ++world_.counts["member keys revoked"];
        cluster_.revoke_member_key(node);
      },
      [&] { fail_actor(node); },
      [&] { fail_actor(node); },
      [&] { outage("parser", &Outages::parser, node, length); },
      [&] { outage("network", &Outages::network, node, length); },
      [&] { outage("gateway", &Outages::gateway, node, dice.between(20s, 1min)); },
      [&] { outage("disk", &Outages::disk, node, length); }};
  dice.one_of(faults)();
  // Trouble comes in pairs.
  if (dice.percent(20))
    world_.after(some_length(), [this, &dice] { strike(dice.below(node_count)); });
}

void Faults::crash(std::size_t node, Duration length, DiskFate fate) {
  const bool power_cut = world_.dice.percent(60);
  const char* name = power_cut ? "power cut" : "kill";
  if (fate != DiskFate::kept) name = fate == DiskFate::wiped ? "wiped disk" : "restored backup";
  begin(name, node);
  note("crash", node, length);
  cluster_.crash(node, power_cut ? Cluster::Death::power_cut : Cluster::Death::killed);
  if (fate != DiskFate::kept) {
    fate == DiskFate::wiped ? cluster_.machine(node).wipe() : cluster_.restore_backup(node);
    no_faults_until_ = world_.now() + length + time_to_recover();
  }
  end_after(length, node, [this, node] { cluster_.start(node); });
}

void Faults::restart(std::size_t node, Duration length) {
  if (!troubled_.contains(node)) begin("restart", node);
  note("stop", node, length + 3 * cluster_.lease());
  cluster_.stop(node, [=, this](bool clean) {
    if (!clean) note("crash", node, length);
    began_.emplace_back(world_.now(), node);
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

void Faults::cut(const char* name, const char* kind, std::size_t node, Duration length,
                 const std::function<void(int)>& apply) {
  begin(name, node);
  note(kind, node, length);
  if (auto last_write = world_.log.faults.back(); last_write.kind == "cut") {
    // It works on until its lease ends, but its successor takes no more of its writes.
    last_write.uncopied = in_seconds(std::min(length, cluster_.lease()));
    last_write.at += last_write.uncopied;
    world_.log.faults.push_back(last_write);
  }
  apply(1);
  end_after(length, node, [apply] { apply(-1); });
}

void Faults::cut_links(std::size_t node, const std::vector<std::size_t>& peers, Duration length) {
  cut(peers.size() == 1 ? "cut from one peer" : "cut from both peers", "link", node, length,
      [=, this](int change) {
        for (const auto peer : peers) cluster_.cut_between(node, peer, change);
      });
  note_peers(peers);
}

void Faults::note_peers(const std::vector<std::size_t>& peers) {
  for (const auto peer : peers) {
    world_.log.faults.back().peers.push_back(std::to_string(peer));
    began_.emplace_back(world_.now(), peer);
  }
}

void Faults::fail_actor(std::size_t node) {
  const Duration until_restarted = 1s;
  begin("actor", node);
  note(cluster_.fail_actor(node) ? "worker" : "service", node, until_restarted);
  end_after(until_restarted, node, [] {});
}

void Faults::etcd_fault(const char* name, const char* kind, std::size_t node, Duration length,
                        const std::function<void(int)>& apply) {
  begin(name, node);
  world_.log.faults.push_back({kind, world_.stamp(), world_.stamp() + in_seconds(length)});
  auto& [from, until] = etcd_trouble_;
  if (world_.now() > until) from = world_.now();
  until = std::max(until, world_.now() + length);
  apply(1);
  end_after(length, node, [apply] { apply(-1); });
}

void Faults::take_backups() {
  if (suspended_ || world_.now() < VirtualTime::start + time_to_recover()) return;
  cluster_.take_backups();
  has_backups_ = true;
}

void Faults::outage(const char* kind, bool Outages::* part, std::size_t node, Duration length) {
  if (part == &Outages::gateway) {
    // With so few hosts, a node could not tell a gateway that stays dead from their own failure.
    // Two outages look like one if no attempt falls between them.
    const auto has_just_ended = [&](const audit::Outage& earlier) {
      return earlier.kind == kind && earlier.until + 60 > world_.stamp();
    };
    if (std::ranges::any_of(world_.log.outages, has_just_ended)) return;
  } else if (world_.dice.percent(30)) {
    // Some last long enough for many polls to fall due.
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
Duration Faults::time_without_standby(std::size_t node) const {
  const auto longest = standby_replaced * cluster_.lease();
  if (world_.now() < disk_full_until_ + cluster_.lease()) return longest;
  Duration time{};
  for (const auto& [at, each] : began_) {
    const auto since = world_.now() - at;
    // No standby can be unlisted while etcd takes no writes, or while its owner is frozen.
    const auto held_up = [&](const std::pair<Time, Time>& trouble) {
      return at + longest > trouble.first && at < trouble.second &&
             world_.now() < trouble.second + longest;
    };
    const bool stuck =
        held_up(etcd_trouble_) || (last_freeze_.contains(node) && held_up(last_freeze_.at(node)));
    if (each != node && (since < longest || stuck)) time = std::max(time, since);
  }
  // A node loses its key if etcd takes no writes when it has to say whether it can poll, which it
  // does for up to ten leases after an outage.
  const auto [refused_from, refused_until] = etcd_trouble_;
  for (const auto& outage : world_.log.outages) {
    const auto stamp_of = [&](Time then) {
      return world_.stamp() - in_seconds(world_.now() - then);
    };
    if (outage.node != std::to_string(node) && world_.now() < refused_until + longest &&
        outage.at < stamp_of(refused_until) &&
        stamp_of(refused_from) < outage.until + in_seconds(11 * cluster_.lease()))
      time = std::max(time, world_.now() - refused_from);
  }
  // One that has just started may have taken the shards of a node that is still away.
  for (const auto& fault : world_.log.faults) {
    const auto since =
        std::chrono::ceil<Duration>(std::chrono::duration<double>{world_.stamp() - fault.until});
    const bool started = fault.kind == "crash" || fault.kind == "stop";
    if (started && fault.node == std::to_string(node) && since < longest && troubled_.size() > 1)
      time = std::max(time, since);
  }
  return time;
}

void Faults::note(const char* kind, std::size_t node, Duration length) {
  world_.log.faults.push_back({.kind = kind,
                               .at = world_.stamp(),
                               .until = world_.stamp() + in_seconds(length),
                               .address = cluster_.address(node),
                               .uncopied = in_seconds(time_without_standby(node)),
                               .node = std::to_string(node)});
  began_.emplace_back(world_.now(), node);
  if (std::string_view{kind} == "freeze")
    last_freeze_[node] = {world_.now(), world_.now() + length};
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
  return troubled_.empty() && world_.now() > last_ended_ + time_to_recover();
}

// A node that is away during a rotation publishes the new key late, as `keys rotate` warns.
void Faults::rotate_key() {
  if (world_.ending()) return;
  if (!settled() || suspended_) return world_.after(cluster_.lease(), [this] { rotate_key(); });
  cluster_.execute({"keys rotate"}, [this](const std::optional<TextReply>& reply) {
    if (reply && !reply->error) ++world_.counts["keys rotated"];
  });
}

}  // namespace serene::simulation
