#include <deque>

#include "actors/subscriptions/apply.hpp"
#include "actors/subscriptions/shard_records.hpp"
#include "actors/subscriptions/spawn.hpp"

namespace serene {
namespace {

// A shard that is rebuilt holds all its subscriptions in memory.
constexpr std::size_t most_shards_at_once = 4;

// Makes each shard's changes one after another, and repeats one whose outcome etcd did not tell.
class Subscriptions : public TypedActor<Subscriptions, SubscriptionsActor> {
 public:
  Subscriptions(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::subscriptions} {
    for (const Shard shard : all_shards())
      queues_.push_back({{*this, shard, refill_log_}, {}, ExpirySearch{shard}});
  }

  void start() override {
    if (node().clustered()) review_later();
  }

  void on(ChangeSubscriptions request, Respond<std::size_t> respond) {
    const auto& [records, tasks, expiry_search] = queues_[request.shard];
    if (request.change.empty() && !request.plan && tasks.empty() && records.in_step()) {
      return respond(std::size_t{0});
    }
    line_up(request.shard, {.change = std::move(request.change),
                            .plan = std::move(request.plan),
                            .respond = std::move(respond)});
  }

  void on(ReviewSubscriptions /*review*/) {
    ++node().shards_in_doubt;
    node().environment.coordinator->read(
        {etcd_records::fences_prefix(node().settings().etcd), "", shard_count},
        resuming<etcd_records::Rows>([this](const Result<etcd_records::Rows>& fences) {
          if (fences) review(*fences);
          end_review(fences.has_value());
        }));
  }

 private:
  struct Task {
    SubscriptionChange change;
    std::function<SubscriptionChange()> plan;
    std::optional<Expiry> expiry;  // in place of a change
    Respond<std::size_t> respond;
    std::optional<std::size_t> feeds_changed;  // as of its first attempt
    std::optional<Time> deadline;              // set by its first failure
  };

  struct Queue {
    ShardRecords records;
    std::deque<Task> tasks;
    ExpirySearch expiry_search;
  };

  void stop() override { node().shards_in_doubt = 0; }

  const Timing& timing() const { return node().environment.timing; }

  // A restore of etcd can be quick enough for no check to fail.
  void review_later() {
    after(10 * timing().lease, [this] {
      on(ReviewSubscriptions{});
      review_later();
    });
  }

  // What failed stays in doubt until it has been reviewed again.
  void end_review(bool succeeded) {
    if (succeeded || std::exchange(repeating_review_, true)) {
      --node().shards_in_doubt;
      return;
    }
    after(timing().check_every, [this] {
      repeating_review_ = false;
      on(ReviewSubscriptions{});
      --node().shards_in_doubt;
    });
  }

  void review(const etcd_records::Rows& rows) {
    std::map<std::string, std::string> fences;
    for (const auto& row : rows) fences[row.key] = row.value;

    for (const Shard shard : node().ownership.serving()) {
      auto& [records, tasks, expiry_search] = queues_[shard];
      if (!tasks.empty()) continue;
      records.review(fences[etcd_records::fence_key(node().settings().etcd, shard)]);
      Task task;
      if (records.in_step()) {
        task.expiry = expiry_search.next(node().store, node().settings().etcd, now());
        if (task.expiry->in_etcd.empty()) continue;
      }
      ++node().shards_in_doubt;
      task.respond = [this](const auto& outcome) { end_review(outcome.has_value()); };
      line_up(shard, std::move(task));
    }
  }

  void line_up(Shard shard, Task task) {
    auto& tasks = queues_[shard].tasks;
    tasks.push_back(std::move(task));
    if (tasks.size() == 1) make_ready(shard);
  }

  // A shard that is being taken over goes first, since its polls are waiting.
  void make_ready(Shard shard) {
    const bool served = node().ownership.phase(shard) != Ownership::Phase::absent;
    served ? ready_.push_back(shard) : ready_.push_front(shard);
    start_what_is_ready();
  }

  void start_what_is_ready() {
    for (; running_ < most_shards_at_once && !ready_.empty(); ready_.pop_front()) {
      ++running_;
      after(0ms, [this, shard = ready_.front()] { run(shard); });
    }
  }

  void run(Shard shard) {
    auto& records = queues_[shard].records;
    auto& task = queues_[shard].tasks.front();
    const Then<Nothing> finished = [this, shard](const auto& outcome) { finish(shard, outcome); };
    if (!records.in_step()) {
      task.expiry.reset();  // etcd may have something later on the same subjects
      if (!may_reach_etcd(shard))
        return finished(fail(ErrorCode::out_of_reach, "ownership has lapsed"));
      return records.reconcile([=, this](const Result<Nothing>& reconciled) {
        reconciled ? after(0ms, [=, this] { run(shard); }) : finished(reconciled);
      });
    }
    if (task.expiry) return records.expire(*task.expiry, finished);
    const auto change = task.plan ? task.plan() : what_is_new(node().store, task.change);
    const auto feeds = change.added.size() + change.removed.size();
    task.feeds_changed = task.feeds_changed.value_or(feeds);
    const auto instructions = instructions_for(node(), shard, change);
    if (instructions.empty()) return finished(Nothing{});
    records.change(instructions, change.found.empty() ? Source::command : Source::elsewhere,
                   finished);
  }

  bool may_reach_etcd(Shard shard) const {
    return node().store.open_epoch(shard) && node().ownership.confirmed(now());
  }

  // By the deadline, a node that has lost etcd has also lost its lease, and so the caller goes on
  // to the shard's next owner.
  bool is_worth_repeating(Task& task, const Error& error) const {
    task.deadline = task.deadline.value_or(now() + timing().lease + timing().check_every);
    return node().clustered() && error.code != ErrorCode::out_of_reach && now() < *task.deadline &&
           node().etcd_refusal.get().empty() && !node().environment.disk.blocked_reason();
  }

  void finish(Shard shard, const Result<Nothing>& outcome) {
    --running_;
    auto& tasks = queues_[shard].tasks;
    auto& task = tasks.front();
    if (!outcome && is_worth_repeating(task, outcome.error())) {
      after(timing().check_every / 2, [this, shard] { make_ready(shard); });
    } else {
      task.respond(outcome.map([&](Nothing) { return task.feeds_changed.value_or(0); }));
      tasks.pop_front();
      if (!tasks.empty()) ready_.push_back(shard);
    }
    start_what_is_ready();
  }

  LogThrottle refill_log_;
  std::deque<Queue> queues_;  // by shard
  std::deque<Shard> ready_;   // those whose first task waits only for its turn
  std::size_t running_ = 0;
  bool repeating_review_ = false;
};

}  // namespace

SubscriptionsActor spawn_subscriptions(const Spawner& spawner) {
  return spawner.spawn<Subscriptions>();
}

}  // namespace serene
