#include <spdlog/spdlog.h>

#include "actors/replication/carried_events.hpp"
#include "actors/replication/spawn.hpp"
#include "base/log_throttle.hpp"
#include "base/probe.hpp"
#include "base/text.hpp"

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

  void on(CarryFrom request, Respond<Carried> respond) {
    const auto job = std::make_shared<Job>(Job{std::move(request), std::move(respond)});
    ask_node(job->request.node, ListCopies{}, node().environment.timing.reply,
             [this, job](Result<StoredCopies> copies) {
               if (!copies) return job->respond(fail(copies.error()));
               job->outcome.store = copies->store;
               job->copies = std::move(copies->by_shard);
               next_shard(job);
             });
  }

 private:
  struct Job {
    CarryFrom request;  // its last shard is the one being read
    Respond<Carried> respond;
    std::vector<StoredCopy> copies;
    Carried outcome;
    std::size_t events = 0;  // carried into that shard so far
  };
  using SharedJob = std::shared_ptr<Job>;

  void next_shard(const SharedJob& job) {
    for (auto& shards = job->request.shards; !shards.empty(); shards.pop_back()) {
      const Shard shard = shards.back();
      const auto& copy = job->copies.at(shard);
      // Two copies may have the same to give, so they are read one after the other.
      if (copy.open || being_read_.contains(shard) || !node().ownership.may_start(shard, now()))
        continue;
      const auto ours = node().store.lineage(shard);
      if (copy.version > ours.version()) {
        job->outcome.ahead[shard] = copy.version;
      } else if (ours.covers(copy.version)) {
        job->outcome.covered.insert(shard);
      } else {
        being_read_.insert(shard);
        const auto& begun = unfinished_[{job->request.node, shard}];
        const bool goes_on =
            begun.version == copy.version && begun.owners.version().epoch == ours.version().epoch;
        probe<"a carry goes on where it stopped">(goes_on);
        return read(job, goes_on ? begun : ReadCopy{shard, copy.version, ours});
      }
    }
    job->respond(std::move(job->outcome));
  }

  void read(const SharedJob& job, const ReadCopy& request) {
    ask_node(job->request.node, request, timeout, [=, this](Result<CopyPage> page) {
      if (!page) return end_shard(job, fail(page.error()));
      if (page->instructions.empty()) return take_events(job, request, *page);
      probe<"instructions are carried">();
      ask(ChangeSubscriptions{request.shard, {.found = std::exchange(page->instructions, {})}},
          [=, this, rest = *page](const Result<std::size_t>& taken) {
            taken ? take_events(job, request, rest) : end_shard(job, fail(taken.error()));
          });
    });
  }

  void take_events(const SharedJob& job, ReadCopy request, const CopyPage& page) {
    auto& store = node().store;
    if (store.open_epoch(request.shard) != request.owners.version().epoch)
      return end_shard(job, fail(ErrorCode::out_of_reach, "the shard has moved"));
    const auto events = carry_events(store, {store, node().settings(), node().self.name, now()},
                                     request.shard, page);
    if (!events) return end_shard(job, fail(events.error()));
    probe<"events are carried">(*events > 0);
    probe<"a copy with no common past is read">(!page.related);
    job->events += *events;
    request.cursor = page.next;
    const std::pair copy{job->request.node, request.shard};
    if (page.next) return read(job, unfinished_[copy] = std::move(request));
    unfinished_.erase(copy);
    job->outcome.covered.insert(request.shard);
    end_shard(job, Nothing{});
  }

  void end_shard(const SharedJob& job, const Result<Nothing>& outcome) {
    auto& [peer, shards] = job->request;
    if (const auto events = std::exchange(job->events, 0); events > 0)
      spdlog::info("events_carried shard={} from={} events={}", shards.back(), in_quotes(peer),
                   events);
    if (!outcome && outcome.error().code != ErrorCode::out_of_reach && failure_log_.allows()) {
      spdlog::error("copy_not_read shard={} from={} error={}", shards.back(), in_quotes(peer),
                    in_quotes(outcome.error().message));
    }
    being_read_.erase(shards.back());
    shards.pop_back();
    next_shard(job);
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
