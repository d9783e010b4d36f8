#include "actors/jobs/shard_clock.hpp"

#include <spdlog/spdlog.h>

#include "actors/jobs/stored_times.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr auto record_name = "clock";
constexpr std::size_t boots_remembered = 8;
// After a gap of days the clock may be ahead, and is given this long to be corrected.
constexpr Duration probation = 1h;
// Any stop or idle shard may leave a gap of this length.
constexpr Duration usual_gap = 1h;

struct ShardClock {
  Time seen;
  std::vector<Boot> boots;  // of its latest owners
  // The last time that passed on the clock's word alone, with no boot to measure it by.
  Time gap_from;
  Time gap_to;
  // Events keep their times, so they look older by this much since the clock was set forward.
  Duration skipped{};
  Time skipped_at;
  Duration set_back{};            // by jumps that no later one has made up for
  Duration last_set_back{};       // by the latest jump alone
  bool gap_follows_jump = false;  // it is what was left over from a jump that made up for one
  SERENE_RECORD(seen, boots, gap_from, gap_to, skipped, skipped_at, set_back, gap_follows_jump,
                last_set_back)
};

std::optional<ShardClock> clock_of(const Store& store, Shard shard) {
  return store.read<ShardClock>(shard, Table::history, record_name);
}

Duration skipped_within_retention(const ShardClock& clock, const Context& node) {
  return node.now() < clock.skipped_at + node.settings().events.retention ? clock.skipped : 0ms;
}

// With no boot to measure by, a clock that makes up what it was set back has been set, unless it
// has gone so much further that it is wrong in another way. Earlier jumps may have been
// corrections, which are never made up for, so the latest is also tried alone.
Duration made_up(const ShardClock& clock, Time now) {
  for (const auto set_back : {clock.set_back, clock.last_set_back}) {
    const auto beyond = now - clock.seen - set_back;
    if (set_back > usual_gap && beyond >= 0ms && beyond < set_back) return set_back;
  }
  return 0ms;
}

// Time cannot have run backwards, nor faster than a machine that has been up throughout measured.
Duration jump_since(const ShardClock& clock, const Boot& boot, const Context& node) {
  const auto known = std::ranges::find(clock.boots, boot.id, &Boot::id);
  auto gained = known == clock.boots.end() ? made_up(clock, node.now()) : boot.at - known->at;
  // A cluster keeps to its slowest clock, so it falls behind this one with no jump.
  if (node.clustered()) gained = std::max(gained, 0ms);
  return std::min(gained, node.now() - clock.seen);
}

ClockJump describe_jump(Duration by, const ShardClock& clock, Time now) {
  // A clock that returns into the gap was wrong only after it.
  if (by >= 0ms || now < clock.gap_from || now >= clock.gap_to) return {by};
  return {by,
          {{clock.gap_from, clock.gap_to, std::max(clock.seen, now - by) + between_time_notes}}};
}

void note_jump(const Context& node, const ClockJump& jump, ShardClock& clock) {
  clock.boots.clear();
  clock.gap_from = clock.gap_to = {};
  clock.set_back = std::max(clock.set_back - jump.by, 0ms);
  clock.last_set_back = std::max(-jump.by, 0ms);
  if (jump.by < 0ms) return;
  clock.skipped = skipped_within_retention(clock, node) + jump.by;
  clock.skipped_at = node.now();
}

// The times move in one step with the record that says so.
Result<Nothing> save(Context& node, Shard shard, const ShardClock& clock, const ClockJump& jump) {
  Change change{shard};
  if (is_clock_jump(jump.by)) {
    probe<"stored times are moved">();
    move_stored_times(node.store, change, jump);
    spdlog::log(change.batch.empty() ? spdlog::level::debug : spdlog::level::info,
                "stored_times_moved shard={} by=\"{} {}\"", shard,
                describe(std::chrono::abs(jump.by)), jump.by < 0ms ? "back" : "forward");
  }
  change.put(Table::history, record_name, clock);
  return node.store.write(std::move(change)).and_then([&](bool) {
    return is_clock_jump(jump.by) ? move_bulky_times(node.store, shard, jump) : Nothing{};
  });
}

// A clock that was taken to have been set, and soon goes back again, may have been wrong all along.
// No time then passed in the gap, so that is undone first, and the rest is an ordinary jump.
Result<Nothing> undo_doubtful_gap(Context& node, Shard shard, const Boot& boot, ShardClock& clock) {
  const auto rest = node.now() - clock.gap_from;
  if (!clock.gap_follows_jump || clock.seen >= clock.gap_to + probation || rest >= 0ms)
    return Nothing{};
  const auto jump = describe_jump(jump_since(clock, boot, node) - rest, clock, clock.gap_from);
  clock.seen = clock.gap_from;
  note_jump(node, jump, clock);
  return save(node, shard, clock, jump);
}

}  // namespace

Result<Nothing> align_with_clock(Context& node, Shard shard) {
  const auto now = node.now();
  const Boot boot{node.environment.boot.id, node.environment.boot.at + node.clock.offset()};
  const auto is_this_boot = [&](const Boot& other) { return other.id == boot.id; };
  auto clock = clock_of(node.store, shard).value_or(ShardClock{.seen = now});
  if (auto undone = undo_doubtful_gap(node, shard, boot, clock); !undone) return undone;

  const auto jump = describe_jump(jump_since(clock, boot, node), clock, now);
  const bool is_new_boot = std::ranges::none_of(clock.boots, is_this_boot);
  if (is_clock_jump(jump.by)) {
    note_jump(node, jump, clock);
    clock.seen += jump.by;
  }
  if (is_new_boot &&
      now - clock.seen >= std::min<Duration>(clock.gap_to - clock.gap_from, usual_gap)) {
    clock.gap_from = clock.seen;
    clock.gap_to = now;
    clock.gap_follows_jump = jump.by >= smallest_clock_jump;
  }
  clock.seen = now;
  std::erase_if(clock.boots, is_this_boot);
  if (boot.id != 0) clock.boots.push_back(boot);
  if (clock.boots.size() > boots_remembered) clock.boots.erase(clock.boots.begin());
  return save(node, shard, clock, jump);
}

void note_the_time(Context& node, Shard shard) {
  const auto key = key_of(shard, Table::history, record_name);
  const auto stored = node.store.disk().get(key);
  if (!stored) return;
  auto clock = decode<ShardClock>(*stored);
  clock.seen = node.now();
  Change change{shard};
  change.guard = {key, stored};
  change.put(Table::history, record_name, clock);
  std::ignore = node.store.write(std::move(change));
}

Time latest_time_seen(const Store& store) {
  Time latest;
  for (const Shard shard : all_shards())
    latest = std::max(latest, clock_of(store, shard).value_or(ShardClock{}).seen);
  return latest;
}

Time retained_from(const Context& node, Shard shard) {
  const auto clock = clock_of(node.store, shard).value_or(ShardClock{});
  const auto gap = clock.gap_to - clock.gap_from;
  const auto doubted = gap > one_day && node.now() < clock.gap_to + probation ? gap : 0ms;
  return node.now() - node.settings().events.retention - skipped_within_retention(clock, node) -
         doubted;
}

}  // namespace serene
