#include "actors/scheduler/spawn.hpp"
#include "storage/event_log.hpp"

namespace serene {
namespace {

constexpr Duration longest_trim_interval = 1h;
constexpr Duration trim_interval_when_full = 5s;
constexpr Duration sweep_interval = one_day;

// Drops the events that are past their retention and the records that have expired, a little at a
// time so that other actors get their turns.
class Janitor : public TypedActor<Janitor, TimerActor> {
 public:
  Janitor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::janitor} {}

  void start() override {
    next_sweep_ = now() + longest_trim_interval;
    rest();
  }

 private:
  bool full() const { return node().store.event_bytes() >= node().settings.events.disk_budget; }

  void rest() {
    const auto usual = std::clamp<Duration>(node().settings.events.retention / 4, 1s, 1min);
    after(full() ? std::min(usual, trim_interval_when_full) : usual, [this] {
      if (!full() && now() < next_trim_) return rest();
      next_trim_ = now() + std::min(node().settings.events.retention / 4, longest_trim_interval);
      sweeping_ = now() >= next_sweep_;
      if (sweeping_) next_sweep_ = now() + sweep_interval;
      tidy_from(0);
    });
  }

  void tidy_from(std::size_t index) {
    const auto logged_before = now() - node().settings.events.retention;
    for (; index < shard_count; ++index) {
      const auto shard = static_cast<Shard>(index);
      if (node().ownership.phase(shard) != Ownership::Phase::serving) continue;
      if (event_log::trim(node().store, shard, logged_before).value_or(false)) {
        return after(0ms, [this, index] { tidy_from(index); });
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

  Time next_trim_;
  Time next_sweep_;
  bool sweeping_ = false;
};

}  // namespace

TimerActor spawn_janitor(const Spawner& spawner) {
  return spawner.spawn<Janitor>();
}

}  // namespace serene
