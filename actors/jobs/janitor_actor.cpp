#include <fmt/format.h>

#include "actors/jobs/shard_clock.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/subscriptions/mirror_uses.hpp"
#include "messages/commands/events.hpp"
#include "storage/event_log.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration longest_trim_interval = 1h;
constexpr Duration sweep_interval = one_day;
constexpr std::size_t quick_tries = 10;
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
    in_background(keep_tidying());
    in_background(keep_making_room());
  }

  void on(MakeRoom /*request*/) { room_wanted_.set({}); }

 private:
  Task<> keep_making_room() {
    const auto& timing = node().environment.timing;
    for (std::size_t tries = 0;;) {
      if (node().log_is_nearly_full()) co_await make_room();
      if (node().log_is_nearly_full()) {
        node().health.report(Problem::log_held, describe_holders());
        in_background(list_consumers());
        // Shards that arrive can fill the log, and the list is incomplete until all have moved.
        co_await sleep(++tries <= quick_tries ? timing.check_every : timing.reply);
      } else {
        tries = 0;
        node().health.clear(Problem::log_held);
        room_wanted_ = Promise<Nothing>{*this};
        co_await room_wanted_.future();
      }
    }
  }

  // Drops acknowledged events until a fifth of the budget is free.
  Task<> make_room() {
    while (const auto pause = trim_oldest_shard()) co_await sleep(*pause);
  }

  // Gives the pause that is due, if it dropped anything.
  std::optional<Duration> trim_oldest_shard() {
    auto& store = node().store;
    const auto budget = node().settings().events.disk_budget;
    const auto wanted = budget / 10 * 8;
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
      const auto bytes = std::min(used - wanted, budget / shard_count + 1);
      if (event_log::trim_acknowledged(store, shard, bytes, idle_).value_or(false))
        return pause_after_trim(shard, before);
    }
    return std::nullopt;
  }

  // A trim writes anew the entries that are still listed, which copying and compaction must follow.
  Duration pause_after_trim(Shard shard, std::uint64_t bytes_before) const {
    const auto dropped =
        bytes_before - std::min(bytes_before, node().store.head(shard).event_bytes);
    const bool short_of_space = node().environment.disk.blocked_reason().has_value();
    return Duration{dropped * 1000 / (short_of_space ? slow_trim_rate : trim_rate)};
  }

  // A consumer may have acknowledged only in other nodes' shards, so the whole cluster is asked. An
  // answer that is incomplete makes no consumer idle.
  Task<> list_consumers() {
    if (std::exchange(listing_, true)) co_return;
    const auto encoded = co_await ask(RunCommand{command_of(ListConsumers{})});
    listing_ = false;
    if (const auto reply = encoded.map(decode<ReplyTo<ListConsumers>>)) note_consumers(*reply);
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

  Task<> keep_tidying() {
    for (auto next_sweep = now() + longest_trim_interval;;) {
      co_await sleep(std::clamp<Duration>(node().settings().events.retention / 4, 1s, 1min));
      if (!node().log_is_nearly_full() && now() < next_trim_) continue;
      next_trim_ = now() + std::min(node().settings().events.retention / 4, longest_trim_interval);
      const bool sweeping = now() >= next_sweep;
      if (sweeping) next_sweep = now() + sweep_interval;
      co_await list_consumers();
      for (const Shard shard : all_shards()) {
        while (const auto pause = trim_expired(shard)) co_await sleep(*pause);
        if (sweeping && is_served(shard) && sweep(shard)) co_await sleep(0ms);
        if (sweeping && is_served(shard)) co_await drop_unread_feeds(shard);
      }
    }
  }

  // If this fails, the next sweep finds them again.
  Task<> drop_unread_feeds(Shard shard) {
    auto urls = unread_feeds(node().store, shard, now());
    if (urls.empty()) co_return;
    std::ignore = co_await ask(ChangeSubscriptions{shard, {.unmirrored = std::move(urls)}});
  }

  bool is_served(Shard shard) const {
    return node().ownership.phase(shard) == Ownership::Phase::serving;
  }

  // Gives the pause that is due, if it dropped anything.
  std::optional<Duration> trim_expired(Shard shard) {
    if (!is_served(shard)) return std::nullopt;
    const auto before = node().store.head(shard).event_bytes;
    const auto logged_before = retained_from(node(), shard);
    if (!knows_every_reader(shard) ||
        !event_log::trim_expired(node().store, shard, logged_before, idle_, now()).value_or(false))
      return std::nullopt;
    return pause_after_trim(shard, before);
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
  Promise<Nothing> room_wanted_{*this};
};

}  // namespace

JanitorActor spawn_janitor(const Spawner& spawner) {
  return spawner.spawn<Janitor>();
}

}  // namespace serene
