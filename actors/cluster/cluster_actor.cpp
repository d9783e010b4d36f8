#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/etcd_upkeep.hpp"
#include "actors/cluster/owned_shards.hpp"
#include "actors/cluster/peer_history.hpp"
#include "actors/cluster/spare_copies.hpp"
#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

using Rows = std::vector<Coordinator::Row>;

// After each of the lease actor's checks, plans what the shard table should say, and proposes that.
class Cluster : public TypedActor<Cluster, ClusterActor> {
 public:
  Cluster(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::cluster} {}

  void start() override {
    if (!node().clock_settled) return after(timing().check_every / 20, [this] { start(); });
    const auto identity = node().store.identity();
    auto& me = view_.me = describe_member(node().settings(), node().self, timing().lease);
    me.replica = {node().self.name, identity.id};
    // A restarted cluster actor has forgotten its shards. A new incarnation makes it claim them
    // again.
    me.incarnation =
        node().environment.incarnation + node().actor_stats.totals(Kind::cluster).restarts;
    me.cluster_id = identity.cluster_id;
    me.clustered = identity.clustered;
    taking_part_ = true;
    check_now();
    watch_lease_actor();
  }

  void on(const EtcdChecked& checked) {
    if (!taking_part_) return;
    checked_lately_ = true;
    if (!checked.rows) return note_etcd_lost(checked.rows.error());
    if (!std::exchange(connected_, true)) node().tell<SubscriptionsActor>(ReviewSubscriptions{});
    upkeep_.run();
    auto reachable = node().reachable_peers.get();
    if (node().copying_failed.exchange(false)) stable_until_ = {};
    if (now() < stable_until_ && *checked.rows == rows_ && reachable == view_.reachable) return;
    view_.reachable = std::move(reachable);
    stable_until_ = {};
    if (std::exchange(rows_, *checked.rows) != *checked.rows) {
      auto state = read_cluster_state(etcd(), *rows_);
      const auto objection = state ? reason_to_stay_out(*state, view_.me) : state.error();
      if (objection) return leave_cluster([this, objection] { node().fatal_error.set(objection); });
      state_ = std::move(*state);
    }
    update_view();
    if (!state_.table) return bootstrap();
    join(*state_.table);
    owned_.apply_table(*state_.table, view_.me);
    replan();
  }

  void on(DescribeCluster /*describe*/, const Respond<ClusterReport>& respond) {
    ask(DescribeReplication{}, [this, respond](const Result<ReplicationReport>& replication) {
      respond(replication.map([this](const auto& copying) { return report(copying); }));
    });
  }

  void on(Drain drain, Respond<Nothing> respond) {
    if (!connected_) return respond(fail(ErrorCode::unavailable, "etcd is out of reach"));
    if (auto refusal = node().etcd_refusal.get(); !refusal.empty())
      return respond(fail(ErrorCode::unavailable, refusal));
    if (!drain.leaving && !has_successor(view_)) return respond(no_successor());
    if (drain.leaving) owned_.leave(now() + 2 * timing().reply);
    // A node that was drained first is not expected back.
    view_.me.leaving |= drain.leaving && !view_.me.draining;
    view_.me.draining = true;
    drainers_.push_back(std::move(respond));
    check_now();
  }

 private:
  static tl::unexpected<Error> no_successor() {
    return fail(ErrorCode::unavailable, "no other node can take the shards");
  }

  const Timing& timing() const { return node().environment.timing; }
  const EtcdSettings& etcd() const { return node().settings().etcd; }

  void stop() override { owned_.end_all(); }

  void check_now() {
    stable_until_ = {};
    if (taking_part_) node().tell<LeaseActor>(Announce{encode(view_.me)});
  }

  // A lease actor that has been restarted does not know what to announce.
  void watch_lease_actor() {
    after(timing().presence, [this] {
      if (!std::exchange(checked_lately_, false)) check_now();
      watch_lease_actor();
    });
  }

  void note_etcd_lost(const Error& error) {
    connected_ = false;
    stable_until_ = {};
    history_.note_etcd_lost();
    spares_.start_again();
    if (owned_.leaving()) answer_drainers(fail(error));
  }

  void update_view() {
    std::vector<Member> peers;
    for (const auto& member : state_.members) {
      if (member.replica.node == node().self.name) continue;
      const auto why = disagreement(view_.me, member);
      if (!why) peers.push_back(member);
      if (why && std::exchange(last_refused_, member.incarnation) != member.incarnation) {
        spdlog::error("node_refused node={} reason={}", in_quotes(member.replica.node),
                      in_quotes(*why));
      }
    }
    std::set<std::string> names;
    for (const auto& each : node().settings().nodes) names.insert(each.name);
    for (const Shard shard : state_.table ? all_shards() : std::vector<Shard>{}) {
      const auto& row = state_.table->rows[shard];
      names.insert({row.owner.node, row.standby.node, row.lagging.node});
    }
    names.erase("");
    names.erase(node().self.name);
    history_.update(view_, names, peers, now());
  }

  // Creates the first shard table. Each node first publishes the versions of its shards, so that no
  // shard goes to an empty store while another store has its data.
  void bootstrap() {
    auto& me = view_.me;
    if (me.versions.empty()) {
      owned_.end_all();
      for (const Shard shard : all_shards())
        me.versions.push_back(node().store.head(shard).version);
      bootstrapping_since_ = now();
      return check_now();
    }
    auto members = view_.peers;
    members.push_back(me);
    const bool all_told = std::ranges::all_of(
        members, [](const Member& member) { return member.versions.size() == shard_count; });
    const bool rebuilding = std::ranges::any_of(members, &Member::clustered);
    const auto timeout =
        rebuilding ? node().settings().give_up_after : (me.cluster_id != 0 ? 0ms : timing().reply);
    const bool all_here = members.size() >= node().settings().nodes.size();
    if (all_told && (all_here || now() >= bootstrapping_since_ + timeout) && !proposing_) {
      spdlog::info("founding_cluster nodes={} from_earlier_stores={}", members.size(), rebuilding);
      return propose(bootstrap_table(members));
    }
    if (owned_.leaving()) return leave_cluster([this] { answer_drainers(Nothing{}); });
    node().coordinator_problem.set("etcd has no shard table yet; waiting for the other nodes");
    next_check_.set(now() + timing().check_every / 4);
  }

  void join(const ShardTable& table) {
    auto& me = view_.me;
    node().coordinator_problem.set("");
    if (me.clustered && me.versions.empty()) return;
    if (!me.clustered) node().store.set_cluster_id(table.cluster_id, true);
    me.versions.clear();
    me.cluster_id = table.cluster_id;
    me.clustered = true;
    check_now();
  }

  void replan() {
    stable_until_ = {};
    if (std::exchange(planning_, true)) return;
    ask(DescribeReplication{}, [this](const Result<ReplicationReport>& replication) {
      planning_ = false;
      if (connected_ && state_.table && !proposing_)
        plan(replication.value_or(ReplicationReport{}));
    });
  }

  void plan(const ReplicationReport& replication) {
    view_.failing.clear();
    for (const auto& [name, since] : replication.failing_since) {
      if (now() >= since + timing().presence) view_.failing.insert(name);
    }
    auto table = state_.table.value();
    std::vector<std::vector<ReplicaId>> followers(shard_count);
    bool stable = drainers_.empty() && !history_.in_doubt();
    for (const Shard shard : all_shards()) {
      auto& row = table.rows[shard];
      if (owned_.holds(shard)) {
        row = owned_.advance(shard, row, replication.by_shard[shard], view_);
        if (owned_.leads(shard))
          followers[shard] = followers_of(state_.table->rows[shard], shard, view_);
        stable &= owned_.is_settled(shard);
      } else if (!owned_.leaving() && should_claim(row, shard, view_)) {
        row = owned_.claim(shard, row, view_.me);
      }
      spares_.review(shard, row, view_, now());
    }
    set_followers(std::move(followers));
    node().shard_problem.set(owned_.problem());
    if (table.rows != state_.table->rows) return propose(table);
    if (drained()) {
      if (owned_.leaving()) return leave_cluster([this] { answer_drainers(Nothing{}); });
      answer_drainers(Nothing{});
    }
    if (!owned_.leaving() && !has_successor(view_)) answer_drainers(no_successor());
    const bool all_well =
        view_.awaited.empty() && view_.departed.empty() && replication.failing_since.empty();
    if (stable) stable_until_ = now() + (all_well ? 10 * timing().lease : timing().presence);
    if (history_.in_doubt() || !drainers_.empty())
      next_check_.set(now() + timing().check_every / 4);
    next_check_.set(owned_.next_deadline());
  }

  // A peer that has restarted may have been restored from a backup, which no idle shard would
  // notice. Leaving it out once makes the sender ask where its copies stand.
  void set_followers(std::vector<std::vector<ReplicaId>> followers) {
    for (const auto& peer : view_.peers) {
      if (std::exchange(incarnations_[peer.replica.node], peer.incarnation) == peer.incarnation)
        continue;
      auto others = followers;
      for (auto& replicas : others) std::erase(replicas, peer.replica);
      node().tell<ReplicatorActor>(SetFollowers{std::move(others)});
    }
    node().tell<ReplicatorActor>(SetFollowers{std::move(followers)});
  }

  bool drained() const {
    const auto& me = view_.me.replica;
    const auto outstanding = [&](const ShardRow& row) {
      if (owned_.leaving()) return row.owner == me && row.incarnation == view_.me.incarnation;
      return row.owner == me || (row.standby == me && row.released());
    };
    return !drainers_.empty() && std::ranges::none_of(state_.table->rows, outstanding);
  }

  void answer_drainers(const Result<Nothing>& answer) {
    for (const auto& respond : std::exchange(drainers_, {})) respond(answer);
  }

  // A write that fails may still have happened, so only the next check tells what the table says.
  void propose(const ShardTable& table) {
    const auto key = table_key(etcd());
    proposing_ = true;
    node().environment.coordinator->write(
        {.guard = {{key, state_.table_revision}}, .puts = {{key, encode(table)}}, .urgent = true},
        resuming<std::int64_t>([this](const Result<std::int64_t>& written) {
          proposing_ = false;
          if (written) return check_now();
          node().etcd_write_failed = true;
        }));
  }

  void leave_cluster(const std::function<void()>& then) {
    owned_.end_all();
    taking_part_ = connected_ = false;
    ask(Resign{}, [then](const auto& /*resigned*/) { then(); });
  }

  ClusterReport report(const ReplicationReport& replication) const {
    ClusterReport report{.draining = view_.me.draining,
                         .moving_shards = node().shards_in_doubt,
                         .replicated_bytes = replication.bytes_sent};
    for (const Shard shard : state_.table ? all_shards() : std::vector<Shard>{}) {
      const auto& row = state_.table->rows[shard];
      if (row.standby == view_.me.replica) ++report.standby_shards;
      if (!owned_.holds(shard)) continue;
      const auto& followers = replication.by_shard[shard];
      const auto standby = std::ranges::find(followers, row.standby, &FollowerState::replica);
      const bool fed = standby != followers.end();
      const bool in_reach = view_.usable(row.standby) != nullptr;
      const auto unfed = in_reach ? 0ms : now() - owned_.protected_at(shard);
      const auto lag = fed ? standby->lag : unfed;
      report.replication_lag = std::max(report.replication_lag, lag);
      if (!in_reach || lag > timing().lease) ++report.unprotected_shards;
      if (!owned_.is_settled(shard)) ++report.moving_shards;
    }
    return report;
  }

  LocalView view_;
  std::shared_ptr<const Rows> rows_;
  ClusterState state_;
  PeerHistory history_{{.for_key = timing().presence,
                        .for_link = 2 * timing().lease,
                        .rebuild_after = node().settings().rebuild_after,
                        .give_up_after = node().settings().give_up_after}};
  OwnedShards owned_{*this, [this] { replan(); }};
  SpareCopies spares_{node().store};
  EtcdUpkeep upkeep_{*this};
  Alarm next_check_{*this, [this] { check_now(); }};
  bool taking_part_ = false;
  bool connected_ = false;
  bool checked_lately_ = false;
  bool planning_ = false;
  bool proposing_ = false;
  Time stable_until_;  // until then, an unchanged cluster state needs no new plan
  Time bootstrapping_since_;
  std::uint64_t last_refused_ = 0;
  std::map<std::string, std::uint64_t> incarnations_;  // of the peers, at the last plan
  std::vector<Respond<Nothing>> drainers_;
};

}  // namespace

ClusterActor spawn_cluster(const Spawner& spawner) {
  return spawner.spawn<Cluster>();
}

}  // namespace serene
