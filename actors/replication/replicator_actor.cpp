#include <spdlog/spdlog.h>

#include <list>

#include "actors/replication/sender.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/log_throttle.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// The least time from one answer of a follower to the next message, so that writes travel together.
constexpr Duration gathering_time = 50ms;
constexpr Duration gathering_time_when_awaited = 10ms;
constexpr Duration timeout = 1min;

// Carries the sender's messages to the other nodes, and tells when a write has reached them. It has
// a thread of its own, and reads only a message's worth from the store in one turn.
class Replicator : public TypedActor<Replicator, ReplicatorActor> {
 public:
  Replicator(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::replicator} {}

  // After a restart, this has the cluster actor name the followers again.
  void start() override { node().tell<ClusterActor>(CopyingHeldUp{}); }

  void on(Written written) {
    sender_.note(std::move(written.write), now());
    sending_.set(now() + gathering_time);
  }

  void on(const SetFollowers& plan) {
    for (const Shard shard : all_shards()) {
      // Touch the shard, so that a new follower does not discard its idle copy.
      if (sender_.set_followers(shard, plan.by_shard[shard], now()))
        std::ignore = node().store.write(Change{shard});
    }
    review_waits();
    send_to_all();
  }

  void on(StopShard stopped) {
    sender_.set_followers(stopped.shard, {}, now());
    review_waits();
  }

  Future<Result<Nothing>> on(AwaitCopies request) {
    Wait wait{std::move(request.versions), now(), Promise<Result<Nothing>>{*this}};
    auto answer = wait.answer.future();
    if (has_ended(wait)) return answer;
    waits_.push_back(std::move(wait));
    reviewing_.set(now() + timing().check_every / 4);
    send_to_all();
    return answer;
  }

  ReplicationReport on(DescribeReplication /*describe*/) {
    auto report = sender_.report(now());
    for (const auto& wait : waits_) {
      for (const auto& [shard, version] : wait.versions) {
        for (const auto& replica : sender_.lacking(shard, version).value_or(Replicas{}))
          report.by_shard[shard].holding_up_since.try_emplace(replica.node, wait.since);
      }
    }
    return report;
  }

 private:
  using Replicas = std::vector<ReplicaId>;

  struct Wait {
    std::map<Shard, Position> versions;  // those that are still to be copied
    Time since;
    Promise<Result<Nothing>> answer;
  };

  struct Peer {
    Time answered_at;
    Time resting_until;  // after a failure
  };

  const Timing& timing() const { return node().environment.timing; }

  // Answers it, if it can be.
  bool has_ended(Wait& wait) {
    bool moved = false;
    std::erase_if(wait.versions, [&](const auto& wanted) {
      const auto& [shard, version] = wanted;
      const auto lacking = sender_.lacking(shard, version);
      moved |= !lacking && node().store.open_epoch(shard) != version.epoch;
      return lacking && lacking->empty();
    });
    if (wait.versions.empty()) {
      wait.answer.set(Nothing{});
    } else if (moved || now() > wait.since + 2 * timing().lease) {
      probe<"an answer is withheld for want of a copy">();
      wait.answer.set(fail(ErrorCode::out_of_reach, "the shard's standby has not confirmed it"));
    } else {
      return false;
    }
    return true;
  }

  void review_waits() {
    waits_.remove_if([this](Wait& wait) { return has_ended(wait); });
    if (waits_.empty()) return;
    // The cluster actor can take a standby off the table.
    if (now() >= waits_.front().since + timing().check_every / 4)
      node().tell<ClusterActor>(CopyingHeldUp{});
    reviewing_.set(now() + timing().check_every / 4);
  }

  void send_to_all() {
    for (const auto& each : node().settings().nodes) {
      if (each.name != node().self.name) send_to(each.name);
    }
  }

  void send_to(const std::string& name) {
    const auto& [answered_at, resting_until] = peers_[name];
    auto due = answered_at + (waits_.empty() ? gathering_time : gathering_time_when_awaited);
    if (now() < due && sender_.is_behind(name)) due = now();
    due = std::max(due, resting_until);
    if (now() < due) return sending_.set(due);

    if (auto message = sender_.next_for(name)) in_background(deliver(name, std::move(*message)));
  }

  Task<> deliver(std::string name, Replicate message) {
    const auto answer = co_await ask_node(name, std::move(message), timeout);
    if (!answer && answer.error().code != ErrorCode::out_of_reach && failure_log_.allows()) {
      spdlog::warn("copy_failed standby={} error={}", in_quotes(name),
                   in_quotes(answer.error().message));
    }
    const bool taken = sender_.acknowledge(name, answer, now());
    if (!answer || sender_.has_unread()) node().tell<ClusterActor>(CopyingHeldUp{});
    peers_[name] = {now(), taken ? now() : now() + timing().check_every};
    review_waits();
    send_to(name);
  }

  Sender sender_{node().store, node().environment.replication};
  std::map<std::string, Peer> peers_;
  std::list<Wait> waits_;  // oldest first
  LogThrottle failure_log_;
  Alarm sending_{*this, [this] { send_to_all(); }};
  Alarm reviewing_{*this, [this] { review_waits(); }};
};

}  // namespace

ReplicatorActor spawn_replicator(const Spawner& spawner) {
  return spawner.spawn<Replicator>();
}

}  // namespace serene
