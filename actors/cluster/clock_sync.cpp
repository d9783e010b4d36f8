#include "actors/cluster/clock_sync.hpp"

#include <spdlog/spdlog.h>
#include <utility>

#include "actors/cluster/cluster_state.hpp"
#include "actors/jobs/shard_clock.hpp"
#include "actors/runtime/etcd.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr auto record_name = "clock offset";
constexpr int leases_between_comparisons = 10;
// Once settled, the node's time goes back by no more than this, which a lease's margin covers.
constexpr Duration largest_correction = 50ms;
constexpr Duration longest_round_trip = 500ms;
constexpr Duration worth_telling = 1s;

}  // namespace

void ClockSync::start() {
  give_up_at_ = node_.environment.clock.now() + node_.environment.timing.presence;
  earliest_credible_ = latest_time_seen(node_.store) - smallest_clock_jump;
  self_.in_background(keep_comparing());
}

Future<Result<Nothing>> ClockSync::settling() {
  const Promise<Result<Nothing>> settled{self_};
  node_.clock.settled() ? settled.set(Nothing{}) : waiting_.push_back(settled);
  return settled.future();
}

Task<> ClockSync::keep_comparing() {
  const auto& timing = node_.environment.timing;
  while (true) {
    if (!node_.clock.settled() && heard_.size() + 1 == node_.settings().nodes.size())
      settle(node_.clock.offset());
    if (!node_.clock.settled() && node_.environment.clock.now() >= give_up_at_) {
      give_up_at_ = end_of_time;
      self_.in_background(settle_without_the_rest());
    }
    for (const auto& peer : node_.health.peers_in_reach()) self_.in_background(compare_with(peer));
    co_await self_.sleep(node_.clock.settled() ? leases_between_comparisons * timing.lease
                                               : timing.check_every / 10);
  }
}

Task<> ClockSync::compare_with(std::string peer) {
  const auto& clock = node_.environment.clock;
  const auto sent = clock.now();
  const auto reading =
      co_await self_.ask_node(peer, ReadClock{}, node_.environment.timing.check_every);
  if (reading) compare(peer, *reading, clock.now() - sent);
}

// The peer read its clock at some moment of the round trip, so only what exceeds that is sure.
void ClockSync::compare(const std::string& peer, const ClockReading& reading, Duration round_trip) {
  const Duration offset = node_.clock.offset();
  const auto difference = self_.now() - reading.now;
  const auto ahead = std::max(difference - round_trip, 0ms);
  if (!node_.clock.settled()) {
    // A slow answer, as to a node that was frozen, says too little.
    if (round_trip > longest_round_trip) return;
    heard_.insert(peer);
    if (reading.settled)
      return settle(offset - std::clamp(0ms, difference - round_trip, difference));
    earliest_credible_ = std::max(earliest_credible_, reading.earliest_credible);
    // The slowest clock is taken, unless it is behind what the stores have seen.
    if (std::min(self_.now(), reading.now) >= earliest_credible_) {
      node_.clock.move_to(offset - ahead);
    } else if (difference < 0ms) {
      probe<"a clock that is behind the stores gives way">();
      node_.clock.move_to(offset - difference);
    }
  } else if (reading.settled) {
    node_.clock.move_to(offset - std::min(ahead, largest_correction));
    if (ahead < worth_telling || !log_.allows()) return;
    spdlog::error(
        "clock_ahead of={} by=\"{}\" effect=\"a takeover would shorten waits; restart this node\"",
        in_quotes(peer), describe(ahead));
  }
}

// If others are running, out of reach, the offset that this node last had is the best guess.
Task<> ClockSync::settle_without_the_rest() {
  probe<"a clock is settled without every peer">();
  const auto& etcd = node_.settings().etcd;
  const auto members = co_await read_etcd(self_, {member_key(etcd, "")});
  if (node_.clock.settled()) co_return;
  const auto is_unheard = [&](const Coordinator::Row& row) {
    const auto name = row.key.substr(member_key(etcd, "").size());
    return name != node_.self.name && !heard_.contains(name);
  };
  if (members && std::ranges::none_of(*members, is_unheard)) co_return settle_as_the_first();
  // One may have joined only just now, and is about to be heard.
  if (members && !std::exchange(has_waited_, true)) {
    give_up_at_ = node_.environment.clock.now() + node_.environment.timing.presence;
    co_return;
  }
  settle(last_offset());
}

// A node that is still away may have the slowest clock, which the stored waits were measured by. A
// larger offset than a ready node can have was that of a wrong clock, and is not worth keeping.
void ClockSync::settle_as_the_first() {
  const auto last = last_offset();
  const bool was_ahead = last < node_.clock.offset() && last >= -largest_clock_offset &&
                         node_.environment.clock.now() + last >= earliest_credible_;
  probe<"a clock that was ahead starts without the slowest">(was_ahead && last <= -worth_telling);
  settle(was_ahead ? last : node_.clock.offset());
}

Duration ClockSync::last_offset() const {
  return node_.store.read<Duration>(0, Table::identity, record_name).value_or(node_.clock.offset());
}

void ClockSync::settle(Duration offset) {
  node_.clock.move_to(offset);
  node_.clock.settle();
  for (const auto& each : std::exchange(waiting_, {})) each.set(Nothing{});
  Change note{0};
  note.put(Table::identity, record_name, offset);
  std::ignore = node_.store.disk().write(note.batch);
  if (std::chrono::abs(offset) < worth_telling) return;
  spdlog::warn(
      "clock_differs machine=\"{} {} the cluster\" effect=\"schedules follow the cluster's time\"",
      describe(std::chrono::abs(offset)), offset < 0ms ? "ahead of" : "behind");
}

Task<> clock_settled(Actor& self) {
  // The question fails while the peers actor is being restarted.
  while (!co_await self.ask(AwaitClock{}))
    co_await self.sleep(self.node().environment.timing.check_every / 10);
}

}  // namespace serene
