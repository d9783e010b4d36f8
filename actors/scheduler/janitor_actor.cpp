#include <fmt/format.h>

#include "actors/scheduler/shard_clock.hpp"
#include "actors/scheduler/spawn.hpp"
#include "base/text.hpp"
#include "messages/commands/events.hpp"
#include "storage/event_log.hpp"

namespace serene {
namespace {

constexpr Duration longest_trim_interval = 1h;
constexpr Duration sweep_interval = one_day;
// In bytes of events a second.
constexpr std::uint64_t trim_rate = 50'000'000;
constexpr std::uint64_t slow_trim_rate = 1'000'000;

// Drops the events that are past their retention and the records that have expired, a little at a
// time so that other actors get their turns.
class Janitor : public TypedActor<Janitor, JanitorActor> {
 public:
  Janitor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::janitor} {}

  void start() override {
    next_sweep_ = now() + longest_trim_interval;
    rest();
    node().room_requested = true;
    make_room();
  }

  void on(MakeRoom /*request*/) { make_room(); }

 private:
  // Drops acknowledged events, from the shard with the oldest first, until a fifth of the budget is
  // free.
  void make_room() {
    auto& store = node().store;
    const auto budget = node().settings().events.disk_budget;
    const auto wanted = budget / 10 * 8;
    if (!making_room_ && !node().log_is_nearly_full()) return finish_making_room();
    making_room_ = true;
    std::multimap<Time, Shard> by_age;
    for (const Shard shard : node().ownership.serving()) {
      if (const auto oldest = event_log::lag(store, shard, {}).oldest)
        by_age.emplace(*oldest, shard);
    }
    for (const auto& [oldest, shard] : by_age) {
      const auto used = store.event_bytes();
      if (used <= wanted) break;
      if (!knows_every_reader(shard)) continue;
      const auto before = store.head(shard).event_bytes;
      if (event_log::trim_acknowledged(store, shard,
                                       std::min(used - wanted, budget / shard_count + 1), idle_)
              .value_or(false)) {
        return after(pause_after_trim(shard, before), [this] { make_room(); });
      }
    }
    finish_making_room();
  }

  // A trim writes anew the entries that are still listed, which copying and compaction must follow.
  Duration pause_after_trim(Shard shard, std::uint64_t bytes_before) const {
    const auto dropped =
        bytes_before - std::min(bytes_before, node().store.head(shard).event_bytes);
    const bool short_of_space = node().environment.disk.blocked_reason().has_value();
    return Duration{dropped * 1000 / (short_of_space ? slow_trim_rate : trim_rate)};
  }

  void finish_making_room() {
    making_room_ = false;
    node().log_holder.set(node().log_is_nearly_full() ? describe_holders() : "");
    node().room_requested = false;
    if (!node().log_is_nearly_full() || node().room_requested.exchange(true)) return;
    list_consumers([] {});
    after(node().environment.timing.reply, [this] { make_room(); });
  }

  // A consumer may have acknowledged only in other nodes' shards, so the whole cluster is asked. An
  // answer that is incomplete makes no consumer idle.
  void list_consumers(const std::function<void()>& then) {
    if (std::exchange(listing_, true)) return then();
    ask(RunCommand{command_of(ListConsumers{})}, [this, then](const Result<std::string>& encoded) {
      listing_ = false;
      if (const auto reply = encoded.map(decode<ReplyTo<ListConsumers>>)) note_consumers(*reply);
      then();
    });
  }

  void note_consumers(const ReplyTo<ListConsumers>& reply) {
    readers_.clear();
    event_log::Idle idle;
    for (const auto& consumer : reply.rows)
      (consumer.has_acknowledged ? readers_ : idle).insert(consumer.name);
    if (reply.warnings.empty() && std::exchange(idle_, idle) != idle) next_trim_ = now();
  }

  // A shard that was out of reach or has been rebuilt learns of a consumer only at its next read.
  bool knows_every_reader(Shard shard) const {
    const auto known = event_log::consumers(node().store, shard);
    return std::ranges::all_of(readers_, [&](const auto& name) { return known.contains(name); });
  }

  // Ends the sentence that says that the log is full.
  std::string describe_holders() const {
    std::map<std::string, std::uint64_t> unread;
    for (const Shard shard : node().ownership.serving()) {
      for (const auto& [name, offset] : event_log::holders(node().store, shard, idle_)) {
        unread[name] += event_log::lag(node().store, shard, offset.position()).events;
      }
    }
    if (unread.empty())
      return ", and no consumer has read it; start one, shorten the retention or raise the budget";
    const auto& [name, events] =
        *std::ranges::max_element(unread, {}, [](const auto& each) { return each.second; });
    return fmt::format(
        ", and the consumer {} has not acknowledged {} of its events; let it catch up, remove it "
        "or raise the budget",
        in_quotes(name), events);
  }

  void rest() {
    after(std::clamp<Duration>(node().settings().events.retention / 4, 1s, 1min), [this] {
      if (!node().log_is_nearly_full() && now() < next_trim_) return rest();
      next_trim_ = now() + std::min(node().settings().events.retention / 4, longest_trim_interval);
      sweeping_ = now() >= next_sweep_;
      if (sweeping_) next_sweep_ = now() + sweep_interval;
      list_consumers([this] { tidy_from(0); });
    });
  }

  void tidy_from(std::size_t index) {
    for (; index < shard_count; ++index) {
      const auto shard = static_cast<Shard>(index);
      if (node().ownership.phase(shard) != Ownership::Phase::serving) continue;
      const auto before = node().store.head(shard).event_bytes;
      const auto logged_before = retained_from(node(), shard);
      if (knows_every_reader(shard) &&
          event_log::trim_expired(node().store, shard, logged_before, idle_, now())
              .value_or(false)) {
        return after(pause_after_trim(shard, before), [this, index] { tidy_from(index); });
      }
      if (sweeping_ && sweep(shard)) return after(0ms, [this, index] { tidy_from(index + 1); });
    }
    rest();
  }

  // Gives true if there was anything to look at.
  bool sweep(Shard shard) {
    std::vector<Change> erasures;
    bool any = false;
    for (const auto table : expiring_tables) {
      node().store.scan(key_of(shard, table), [&](std::string_view key, std::string_view value) {
        any = true;
        if (decode<Expiring>(value).expires_at > now()) return true;
        auto& erasure = erasures.emplace_back(shard);
        erasure.erase_key(key);
        erasure.guard = {std::string{key}, std::string{value}};
        return true;
      });
    }
    for (auto& erasure : erasures) std::ignore = node().store.write(std::move(erasure));
    return any;
  }

  event_log::Idle idle_;
  std::set<std::string> readers_;  // the consumers that have acknowledged something
  bool listing_ = false;
  Time next_trim_;
  Time next_sweep_;
  bool sweeping_ = false;
  bool making_room_ = false;
};

}  // namespace

JanitorActor spawn_janitor(const Spawner& spawner) {
  return spawner.spawn<Janitor>();
}

}  // namespace serene
