#include <spdlog/spdlog.h>

#include <set>

#include "actors/replication/sender.hpp"
#include "actors/replication/spawn.hpp"
#include "base/log_throttle.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr Duration gathering_time = 50ms;
constexpr Duration timeout = 1min;

// Carries the sender's messages to the other nodes. It has a thread of its own, and reads only a
// message's worth from the store in one turn.
class Replicator : public TypedActor<Replicator, ReplicatorActor> {
 public:
  Replicator(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::replicator} {}

  // After a restart, this has the cluster actor name the followers again.
  void start() override { node().copying_failed = true; }

  void on(Written written) {
    sender_.note(std::move(written.write), now());
    alarm_.set(now() + gathering_time);
  }

  void on(const SetFollowers& plan) {
    for (const Shard shard : all_shards()) {
      // Touch the shard, so that a new follower does not discard its idle copy.
      if (sender_.set_followers(shard, plan.by_shard[shard], now()))
        std::ignore = node().store.write(Change{shard});
    }
    send_to_all();
  }

  void on(StopShard stopped) { sender_.set_followers(stopped.shard, {}, now()); }

  void on(DescribeReplication /*describe*/, const Respond<ReplicationReport>& respond) {
    respond(sender_.report(now()));
  }

 private:
  void send_to_all() {
    for (const auto& each : node().settings().nodes) {
      if (each.name != node().self.name && !resting_.contains(each.name)) send_to(each.name);
    }
  }

  void send_to(const std::string& peer) {
    auto message = sender_.next_for(peer);
    if (!message) return;
    ask_node(peer, std::move(*message), timeout, [this, peer](const Result<Replicated>& answer) {
      if (!answer) node().copying_failed = true;
      if (!answer && answer.error().code != ErrorCode::out_of_reach && failure_log_.allows()) {
        spdlog::warn("copy_failed standby={} error={}", in_quotes(peer),
                     in_quotes(answer.error().message));
      }
      if (!sender_.acknowledge(peer, answer, now()))
        return rest(peer, node().environment.timing.check_every);
      sender_.is_behind(peer) ? send_to(peer) : rest(peer, gathering_time);
    });
  }

  void rest(const std::string& peer, Duration time) {
    resting_.insert(peer);
    after(time, [this, peer] {
      resting_.erase(peer);
      send_to(peer);
    });
  }

  Sender sender_{node().store, node().environment.replication};
  std::set<std::string> resting_;
  LogThrottle failure_log_;
  Alarm alarm_{*this, [this] { send_to_all(); }};
};

}  // namespace

ReplicatorActor spawn_replicator(const Spawner& spawner) {
  return spawner.spawn<Replicator>();
}

}  // namespace serene
