#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/admission.hpp"
#include "actors/cluster/awaited_standbys.hpp"
#include "actors/cluster/clock_sync.hpp"
#include "actors/cluster/etcd_upkeep.hpp"
#include "actors/cluster/other_copies.hpp"
#include "actors/cluster/owned_shards.hpp"
#include "actors/cluster/peer_history.hpp"
#include "actors/cluster/spare_copies.hpp"
#include "actors/runtime/etcd.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// After each of the lease actor's checks, plans what the shard table should say, and proposes that.
class Cluster : public TypedActor<Cluster, ClusterActor> {
 public:
  Cluster(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::cluster} {}

  void start() override { in_background(take_part()); }

  void on(const EtcdChecked& checked) {
    if (!taking_part_) return;
    checked_lately_ = true;
    if (!checked.rows) return note_etcd_lost(checked.rows.error());
    if (!std::exchange(connected_, true)) node().tell<SubscriptionsActor>(ReviewSubscriptions{});
    upkeep_.run();
    review_ability();
    auto reachable = node().health.peers_in_reach();
    if (std::exchange(copying_held_up_, false)) stable_until_ = {};
    if (now() < stable_until_ && *checked.rows == rows_ && reachable == view_.reachable) return;
    view_.reachable = std::move(reachable);
    stable_until_ = {};
    if (std::exchange(rows_, *checked.rows) != *checked.rows) {
      auto state = read_cluster_state(etcd(), *rows_);
      if (!state) return in_background(refuse(state.error()));
      state_ = std::move(*state);
    }
    update_view();
    if (state_.table) owned_.apply_table(*state_.table, view_.me);
    if (!is_admitted()) return;
    if (!state_.table) return bootstrap();
    join(*state_.table);
    in_background(replan());
  }

  void on(EtcdWriteFailed /*failed*/) { upkeep_.note_failed_write(); }
  void on(CopyingHeldUp /*held_up*/) { copying_held_up_ = true; }
  void on(ShardsInDoubt shards) { shards_in_doubt_ = shards.count; }

  Task<Result<ClusterReport>> on(DescribeCluster /*describe*/) {
    const auto replication = co_await ask(DescribeReplication{});
    co_return replication.map([this](const auto& copying) { return report(copying); });
  }

  Task<Result<Nothing>> on(Drain drain) {
    if (drain.undo) co_return undrain();
    if (!connected_) co_return fail(ErrorCode::unavailable, "etcd is out of reach");
    if (const auto why = node().health.text_of(Problem::etcd_read_only))
      co_return fail(ErrorCode::unavailable, *why);
    if (!drain.leaving && !has_successor(view_)) co_return no_successor();
    if (drain.leaving) owned_.leave(now() + 2 * timing().reply);
    // A node that was drained first is not expected back.
    view_.me.leaving |= drain.leaving && !view_.me.draining;
    view_.me.draining = true;
    check_now();
    co_return co_await drainers_.emplace_back(*this).future();
  }

  // The table may change under it, and is then read again.
  Task<Result<std::size_t>> on(WriteOff /*write_off*/) {
    const auto deadline = now() + timing().lease;
    for (; connected_ && state_.table && now() <= deadline;
         co_await sleep(timing().check_every / 2)) {
      auto table = *state_.table;
      std::size_t shards = 0;
      for (auto& row : table.rows) shards += std::exchange(row.losses, {}).empty() ? 0 : 1;
      if (shards == 0) co_return shards;
      if (!co_await write_table(table)) continue;
      spdlog::warn("losses_written_off shards={}", shards);
      co_await sleep(timing().check_every);  // by when every node has seen it
      co_return shards;
    }
    co_return fail(ErrorCode::unavailable, "etcd does not take the change just now");
  }

  std::optional<std::uint64_t> on(WhichCluster /*which*/) {
    const bool fetching = taking_part_ && !view_.me.waiting && node().ownership.confirmed(now());
    return fetching && state_.table ? std::optional{state_.table->founding} : std::nullopt;
  }

 private:
  static tl::unexpected<Error> no_successor() {
    return fail(ErrorCode::unavailable, "no other node can take the shards");
  }

  const Timing& timing() const { return node().environment.timing; }
  const EtcdSettings& etcd() const { return node().settings().etcd; }

  void stop() override { owned_.end_all(); }

  Result<Nothing> undrain() {
    if (owned_.leaving())
      return fail(ErrorCode::unavailable, "the node is stopping; start it again");
    view_.me.draining = false;
    answer_drainers(fail(ErrorCode::unavailable, "the drain was undone"));
    check_now();
    return Nothing{};
  }

  void check_now() {
    stable_until_ = {};
    if (taking_part_) node().tell<LeaseActor>(Announce{encode(view_.me)});
  }

  Task<> take_part() {
    co_await clock_settled(*this);
    // A new store's id must outlast a power cut before the table can name it. The disk may be full.
    std::ignore = co_await synced();
    const auto identity = node().store.identity();
    auto& me = view_.me = describe_member(node().settings(), node().self, timing().lease);
    me.replica = {node().self.name, identity.id};
    // A restarted cluster actor has forgotten its shards. A new incarnation makes it claim them
    // again.
    me.incarnation =
        node().environment.incarnation + node().actor_stats.totals(Kind::cluster).restarts;
    me.cluster_id = identity.cluster_id;
    me.clustered = identity.clustered;
    me.newcomer = !identity.clustered || identity.restored;
    me.waiting = true;
    node().health.report(Problem::shards_unserved, "it has not joined the cluster yet");
    taking_part_ = true;
    // A lease actor that has been restarted does not know what to announce.
    while (true) {
      if (!std::exchange(checked_lately_, false)) check_now();
      co_await sleep(timing().presence);
    }
  }

  void note_etcd_lost(const Error& error) {
    connected_ = false;
    stable_until_ = {};
    history_.note_etcd_lost();
    spares_.start_again();
    if (owned_.leaving()) answer_drainers(fail(error));
  }

  // A node says that it cannot poll only after a while, and is slower still to take that back,
  // since either moves all its shards.
  void review_ability() {
    auto& unable = view_.me.unable;
    if (node().machine_problem().has_value() == unable) unchanged_at_ = now();
    if (now() < unchanged_at_ + (unable ? 10 : 1) * timing().lease) return;
    unable = !unable;
    unchanged_at_ = now();
    check_now();
  }

  bool is_admitted() {
    const auto reason = admission_.reason_not_to_join(state_, view_);
    if (!reason) {
      in_background(refuse(reason.error()));
      return false;
    }
    if (const bool waiting = !reason->empty(); waiting != view_.me.waiting) {
      view_.me.waiting = waiting;
      check_now();
    }
    // Of two that join at once, each must see the other's key as it is after joining.
    const auto has_joined = [&](const Member& each) {
      return each.incarnation == view_.me.incarnation && !each.waiting;
    };
    if (reason->empty()) return std::ranges::any_of(state_.members, has_joined);
    owned_.end_all();
    stand_by(*reason);
    return false;
  }

  void stand_by(const std::string& reason) {
    if (owned_.leaving()) return in_background(leave());
    if (node().health.text_of(Problem::shards_unserved) != reason)
      spdlog::info("waiting_to_join reason={}", in_quotes(reason));
    node().health.report(Problem::not_admitted, reason);
    node().health.report(Problem::shards_unserved, reason);
    next_check_.set(now() + timing().check_every / 4);
  }

  Task<> refuse(Error error) {
    co_await resign();
    node().health.report_fatal(std::move(error));
  }

  void update_view() {
    view_.founding = state_.table ? state_.table->founding : 0;
    std::vector<Member> peers;
    for (const auto& member : state_.members) {
      if (member.replica.node == node().self.name) continue;
      const auto why = disagreement(view_.me, member);
      if (!why && !member.waiting) peers.push_back(member);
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
    node().health.report(
        Problem::peer_cut_off,
        view_.cut_off.empty()
            ? ""
            : fmt::format("it cannot reach node {}, so redirects, pages and icons on that node's "
                          "hosts wait",
                          fmt::join(view_.cut_off, " or ")));
  }

  // Creates the first shard table. Each node first publishes the versions of its shards, so that no
  // shard goes to an empty store while another store has its data.
  void bootstrap() {
    auto& me = view_.me;
    if (me.versions.empty()) {
      owned_.end_all();
      for (const Shard shard : all_shards())
        me.versions.push_back(node().store.head(shard).version);
      return check_now();
    }
    auto members = view_.peers;
    members.push_back(me);
    if (const auto reason = admission_.reason_not_to_found(members, view_); !reason.empty())
      return stand_by(reason);
    if (proposing_) return;
    std::vector<std::string> absent;
    for (const auto& each : node().settings().nodes) {
      const auto is_it = [&](const Member& member) { return member.replica.node == each.name; };
      if (std::ranges::none_of(members, is_it)) absent.push_back(each.name);
    }
    spdlog::info("founding_cluster nodes={} from_earlier_stores={}", members.size(),
                 std::ranges::any_of(members, &Member::clustered));
    in_background(propose(bootstrap_table(members, absent, now())));
  }

  void join(const ShardTable& table) {
    auto& me = view_.me;
    node().health.clear(Problem::not_admitted);
    if (!std::exchange(joined_, true)) node().store.set_cluster_id(table.cluster_id, true);
    if (me.clustered && me.versions.empty()) return;
    me.versions.clear();
    me.cluster_id = table.cluster_id;
    me.clustered = true;
    check_now();
  }

  Task<> replan() {
    stable_until_ = {};
    if (std::exchange(planning_, true)) co_return;
    const auto replication = co_await ask(DescribeReplication{});
    planning_ = false;
    if (connected_ && state_.table && !view_.me.waiting && !proposing_)
      plan(replication.value_or(ReplicationReport{}));
  }

  void plan(const ReplicationReport& replication) {
    view_.failing.clear();
    for (const auto& [name, since] : replication.failing_since) {
      if (now() >= since + timing().presence) view_.failing.insert(name);
    }
    auto table = state_.table.value();
    std::vector<Followers> followers(shard_count);
    awaited_.note_revision(state_.table_revision);
    bool settled = true;
    for (const Shard shard : all_shards()) {
      auto& row = table.rows[shard];
      if (owned_.holds(shard)) {
        row = advance(shard, row, replication.by_shard[shard]);
        if (owned_.leads(shard)) followers[shard] = followers_for(shard, row);
        settled &= is_settled(shard) && replication.by_shard[shard].holding_up_since.empty();
      } else if (!owned_.leaving() && should_claim(row, shard, view_)) {
        row = owned_.claim(shard, row, view_);
      }
      spares_.review(shard, row, view_);
    }
    set_followers(std::move(followers));
    other_copies_.read();
    node().health.report(Problem::shards_unserved, owned_.problem());
    if (table.rows != state_.table->rows || awaited_.in_doubt())
      return in_background(propose(table));

    const bool stable = settled && drainers_.empty() && !history_.in_doubt();
    if (drained()) {
      if (owned_.leaving()) return in_background(leave());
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

  bool is_settled(Shard shard) const {
    return owned_.is_settled(shard) && other_copies_.all_read(shard);
  }

  ShardRow advance(Shard shard, ShardRow row, const ShardReport& copying) {
    row = owned_.advance(shard, std::move(row), copying, view_);
    if (!owned_.serves(shard)) return row;
    other_copies_.review(shard, row, copying.followers, view_);
    if (const auto ahead = other_copies_.ahead(shard)) owned_.overtake(shard, *ahead);
    return row;
  }

  // `wanted` is the row that is about to be proposed.
  Followers followers_for(Shard shard, const ShardRow& wanted) {
    const auto& listed = state_.table->rows[shard];
    const auto& next = owned_.next_standby(shard);
    if (next != wanted.standby) next_check_.set(now() + timing().check_every / 10);
    return {listed.epoch, followers_of(listed, shard, view_),
            awaited_.of(shard, listed, wanted, next)};
  }

  // A peer that has restarted may have been restored from a backup, which no idle shard would
  // notice. Leaving it out once makes the sender ask where its copies stand.
  void set_followers(std::vector<Followers> followers) {
    for (const auto& peer : view_.peers) {
      if (std::exchange(incarnations_[peer.replica.node], peer.incarnation) == peer.incarnation)
        continue;
      auto others = followers;
      for (auto& each : others) std::erase(each.fed, peer.replica);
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
    for (const auto& drainer : std::exchange(drainers_, {})) drainer.set(answer);
  }

  Task<> propose(ShardTable table) {
    proposing_ = true;
    co_await write_table(table);
    proposing_ = false;
  }

  // A write that fails may still have happened, so only the next check tells what the table says.
  Task<bool> write_table(const ShardTable& table) {
    const auto key = table_key(etcd());
    const auto revision = co_await write_etcd(
        *this,
        {.guard = {{key, state_.table_revision}}, .puts = {{key, encode(table)}}, .urgent = true});
    revision ? check_now() : upkeep_.note_failed_write();
    co_return revision.value_or(0) != 0;
  }

  Task<> leave() {
    co_await resign();
    answer_drainers(Nothing{});
  }

  Task<> resign() {
    owned_.end_all();
    taking_part_ = connected_ = false;
    std::ignore = co_await ask(Resign{});
  }

  ClusterReport report(const ReplicationReport& replication) const {
    ClusterReport report{.draining = view_.me.draining,
                         .moving_shards = shards_in_doubt_,
                         .replicated_bytes = replication.bytes_sent};
    for (const Shard shard : state_.table ? all_shards() : std::vector<Shard>{}) {
      const auto& row = state_.table->rows[shard];
      if (row.standby == view_.me.replica) ++report.standby_shards;
      if (!row.losses.empty()) report.losses[shard] = row.losses;
      if (!owned_.holds(shard)) continue;
      const auto& followers = replication.by_shard[shard].followers;
      const auto standby = std::ranges::find(followers, row.standby, &FollowerState::replica);
      const bool fed = standby != followers.end();
      const bool in_reach = view_.usable(row.standby) != nullptr;
      const auto unfed = in_reach ? 0ms : now() - owned_.protected_at(shard);
      const auto lag = fed ? standby->lag : unfed;
      report.replication_lag = std::max(report.replication_lag, lag);
      if (!in_reach || lag > timing().lease) ++report.unprotected_shards;
      if (!is_settled(shard)) ++report.moving_shards;
    }
    return report;
  }

  LocalView view_;
  std::shared_ptr<const EtcdRows> rows_;
  ClusterState state_;
  PeerHistory history_{{.for_key = timing().presence,
                        .for_link = 2 * timing().lease,
                        .rebuild_after = node().settings().rebuild_after,
                        .give_up_after = node().settings().give_up_after}};
  OwnedShards owned_{*this, [this] { in_background(replan()); }};
  OtherCopies other_copies_{*this, [this] { in_background(replan()); }};
  AwaitedStandbys awaited_;
  SpareCopies spares_{*this};
  Admission admission_{*this};
  EtcdUpkeep upkeep_{*this};
  Alarm next_check_{*this, [this] { check_now(); }};
  bool copying_held_up_ = false;
  bool taking_part_ = false;
  bool joined_ = false;
  bool connected_ = false;
  bool checked_lately_ = false;
  bool planning_ = false;
  bool proposing_ = false;
  Time stable_until_;          // until then, an unchanged cluster state needs no new plan
  Time unchanged_at_ = now();  // when `unable` was last right
  std::uint64_t last_refused_ = 0;
  std::map<std::string, std::uint64_t> incarnations_;  // of the peers, at the last plan
  std::size_t shards_in_doubt_ = 0;
  std::vector<Promise<Result<Nothing>>> drainers_;
};

}  // namespace

ClusterActor spawn_cluster(const Spawner& spawner) {
  return spawner.spawn<Cluster>();
}

}  // namespace serene
