#include <spdlog/spdlog.h>

#include "actors/replication/carried_events.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/log_throttle.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration timeout = 1min;

// Reads what only another node's copies have, a shard and a page at a time, into this node's
// shards. Until it has, no transfer replaces such a copy and its node does not discard it. A
// reading that fails goes on where it stopped. If the shard has moved, it starts again, which only
// repeats events.
class Carrier : public TypedActor<Carrier, CarrierActor> {
 public:
  Carrier(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::carrier} {}

  Task<Result<Carried>> on(CarryFrom request) {
    const auto copies =
        co_await ask_node(request.node, ListCopies{}, node().environment.timing.reply);
    if (!copies) co_return fail(copies.error());
    Carried carried{copies->store};
    for (const Shard shard : request.shards) {
      const auto& copy = copies->by_shard.at(shard);
      // Two copies may have the same to give, so they are read one after the other.
      if (copy.open || being_read_.contains(shard) || !node().ownership.may_start(shard, now()))
        continue;
      const auto ours = node().store.lineage(shard);
      if (copy.version > ours.version()) {
        carried.ahead[shard] = copy.version;
      } else if (ours.covers(copy.version) ||
                 co_await carry(request.node, {shard, copy.version, ours})) {
        carried.covered.insert(shard);
      }
    }
    co_return carried;
  }

 private:
  // Gives whether it read the copy to its end.
  Task<bool> carry(const std::string& peer, ReadCopy request) {
    const auto shard = request.shard;
    const auto& begun = unfinished_[{peer, shard}];
    const bool goes_on = begun.version == request.version &&
                         begun.owners.version().epoch == request.owners.version().epoch;
    probe<"a carry goes on where it stopped">(goes_on);
    std::size_t events = 0;
    being_read_.insert(shard);
    const auto read = co_await read_pages(peer, goes_on ? begun : request, events);
    being_read_.erase(shard);
    if (events > 0)
      spdlog::info("events_carried shard={} from={} events={}", shard, in_quotes(peer), events);
    if (!read && read.error().code != ErrorCode::out_of_reach && failure_log_.allows()) {
      spdlog::error("copy_not_read shard={} from={} error={}", shard, in_quotes(peer),
                    in_quotes(read.error().message));
    }
    co_return read.has_value();
  }

  Task<Result<Nothing>> read_pages(const std::string& peer, ReadCopy request, std::size_t& events) {
    auto& store = node().store;
    const auto shard = request.shard;
    do {
      auto page = co_await ask_node(peer, request, timeout);
      if (!page) co_return fail(page.error());
      if (!page->instructions.empty()) {
        probe<"instructions are carried">();
        const auto taken = co_await ask(
            ChangeSubscriptions{shard, {.found = std::exchange(page->instructions, {})}});
        if (!taken) co_return fail(taken.error());
      }
      if (store.open_epoch(shard) != request.owners.version().epoch)
        co_return fail(ErrorCode::out_of_reach, "the shard has moved");
      const auto carried =
          carry_events(store, {store, node().settings(), node().self.name, now()}, shard, *page);
      if (!carried) co_return fail(carried.error());
      probe<"events are carried">(*carried > 0);
      probe<"a copy with no common past is read">(!page->related);
      events += *carried;
      request.cursor = page->next;
      unfinished_[{peer, shard}] = request;
    } while (request.cursor);
    unfinished_.erase({peer, shard});
    co_return Nothing{};
  }

  std::map<std::pair<std::string, Shard>, ReadCopy> unfinished_;  // where each goes on
  std::set<Shard> being_read_;
  LogThrottle failure_log_;
};

}  // namespace

CarrierActor spawn_carrier(const Spawner& spawner) {
  return spawner.spawn<Carrier>();
}

}  // namespace serene
