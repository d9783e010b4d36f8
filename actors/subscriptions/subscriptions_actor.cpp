#include <deque>

#include "actors/runtime/etcd.hpp"
#include "actors/runtime/lock.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/shard_records.hpp"

namespace serene {
namespace {

using Feeds = ChangeSubscriptions::Answer;

// A shard that is rebuilt holds all its subscriptions in memory.
constexpr std::size_t most_shards_at_once = 4;

// Makes each shard's changes one after another, and repeats one whose outcome etcd did not tell.
class Subscriptions : public TypedActor<Subscriptions, SubscriptionsActor> {
 public:
  Subscriptions(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::subscriptions} {
    for (const Shard shard : all_shards())
      queues_.push_back({{*this, shard, refill_log_}, Lock{*this}, ExpirySearch{shard}});
  }

  void start() override {
    if (node().clustered()) in_background(review_now_and_then());
  }

  Task<Result<Feeds>> on(ChangeSubscriptions request) {
    const auto& queue = queues_[request.shard];
    if (request.change.empty() && queue.turn.is_free() && queue.records.in_step())
      co_return Feeds{};
    co_return co_await carry_out(request.shard, {std::move(request.change)});
  }

  void on(ReviewSubscriptions /*review*/) { in_background(review()); }

 private:
  struct Work {
    SubscriptionChange change;
    std::optional<Expiry> expiry;  // in place of a change
    Feeds feeds;                   // that any attempt has set out to add or remove
  };

  struct Queue {
    ShardRecords records;
    Lock turn;
    ExpirySearch expiry_search;
  };

  void stop() override { node().tell<ClusterActor>(ShardsInDoubt{0}); }

  const Timing& timing() const { return node().environment.timing; }

  Task<Result<Feeds>> carry_out(Shard shard, Work work) {
    const auto turn = co_await queues_[shard].turn.acquire();
    for (auto deadline = end_of_time;; co_await sleep(timing().check_every / 2)) {
      auto outcome = co_await result_of(try_once(shard, work));
      // By the deadline, a node that has lost etcd has also lost its lease, and so the caller goes
      // on to the shard's next owner.
      deadline = std::min(deadline, now() + timing().lease + timing().check_every);
      if (outcome || now() >= deadline || !may_pass(outcome.error())) co_return outcome;
    }
  }

  Task<Feeds> try_once(Shard shard, Work& work) {
    // A shard that is being taken over goes first, since its polls are waiting.
    const auto place =
        co_await places_.acquire(node().ownership.phase(shard) == Ownership::Phase::absent);
    auto& records = queues_[shard].records;
    // Each step takes a turn of its own, so that other messages are not kept waiting.
    for (co_await sleep(0ms); !records.in_step(); co_await sleep(0ms)) {
      work.expiry.reset();  // etcd may have something later on the same subjects
      if (!node().store.open_epoch(shard) || !node().ownership.confirmed(now()))
        throw Failure{ErrorCode::out_of_reach, "ownership has lapsed"};
      co_await records.reconcile();
    }
    if (work.expiry) co_await records.expire(*work.expiry);
    work.feeds.merge(feeds_concerned(node().store, work.change));
    if (const auto instructions = instructions_for(node(), shard, work.change);
        !instructions.empty())
      co_await records.change(instructions,
                              work.change.found.empty() ? Source::command : Source::elsewhere);
    co_return std::move(work.feeds);
  }

  bool may_pass(const Error& error) const {
    return node().clustered() && error.code != ErrorCode::out_of_reach &&
           !node().health.has(Problem::etcd_read_only) && !node().environment.disk.blocked_reason();
  }

  // A restore of etcd can be quick enough for no check to fail.
  Task<> review_now_and_then() {
    while (true) {
      co_await sleep(10 * timing().lease);
      in_background(review());
    }
  }

  // Compares every shard's fence in etcd with the one that this node last wrote.
  Task<> review() {
    count_in_doubt(+1);
    const auto& etcd = node().settings().etcd;
    const auto rows =
        co_await read_etcd(*this, {etcd_records::fences_prefix(etcd), "", shard_count});
    std::map<std::string, std::string> fences;
    for (const auto& row : rows.value_or(EtcdRows{})) fences[row.key] = row.value;
    for (const Shard shard : rows ? node().ownership.serving() : std::vector<Shard>{})
      in_background(review_shard(shard, fences[etcd_records::fence_key(etcd, shard)]));
    if (!rows) co_await repeat_review();
    count_in_doubt(-1);
  }

  Task<> review_shard(Shard shard, std::string fence) {
    auto& [records, turn, expiry_search] = queues_[shard];
    if (!turn.is_free()) co_return;
    records.review(fence);
    Work work;
    if (records.in_step()) {
      work.expiry = expiry_search.next(node().store, node().settings().etcd, now());
      if (work.expiry->in_etcd.empty()) co_return;
    }
    count_in_doubt(+1);
    if (!co_await carry_out(shard, std::move(work))) co_await repeat_review();
    count_in_doubt(-1);
  }

  // What failed stays in doubt until the next review has begun.
  Task<> repeat_review() {
    if (std::exchange(repeating_review_, true)) co_return;
    co_await sleep(timing().check_every);
    repeating_review_ = false;
    in_background(review());
  }

  void count_in_doubt(int change) { node().tell<ClusterActor>(ShardsInDoubt{in_doubt_ += change}); }

  LogThrottle refill_log_;
  std::deque<Queue> queues_;  // by shard
  Lock places_{*this, most_shards_at_once};
  std::size_t in_doubt_ = 0;
  bool repeating_review_ = false;
};

}  // namespace

SubscriptionsActor spawn_subscriptions(const Spawner& spawner) {
  return spawner.spawn<Subscriptions>();
}

}  // namespace serene
