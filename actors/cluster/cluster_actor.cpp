#include <spdlog/spdlog.h>

#include <algorithm>

#include "actors/cluster/cluster_state.hpp"
#include "actors/cluster/owned_shards.hpp"
#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

using Rows = std::vector<Coordinator::Row>;

// A copy that the shard table does not mention is discarded after lying unchanged this long. A copy
// that changes is still being filled, and its owner is about to list it as the standby.
constexpr Duration spare_copy_lifetime = 1h;

struct SpareCopy {
  Position version;
  Time since;
};

// Asks etcd, about once a second, which shards this node owns. A successful check lets the node
// fetch for one lease, counted from when the check was sent. A successor waits longer than that.
class Cluster : public TypedActor<Cluster, ClusterActor> {
 public:
  Cluster(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::cluster} {}

  void start() override {
    const auto identity = node().store.identity();
    auto& me = view_.me = describe_member(node().settings, node().self, timing().lease);
    me.replica = {node().self.name, identity.id};
    // A restarted cluster actor has forgotten its shards. A new incarnation makes it claim them
    // again.
    me.incarnation =
        node().environment.incarnation + node().actor_stats.totals(Kind::cluster).restarts;
    me.cluster_id = identity.cluster_id;
    me.clustered = identity.clustered;
    check();
  }

  void on(DescribeCluster /*describe*/, const Respond<ClusterReport>& respond) {
    respond(
        ClusterReport{count_rows([&](const auto& row) { return row.standby == view_.me.replica; }),
                      view_.me.draining});
  }

  void on(Drain drain, Respond<Nothing> respond) {
    if (!connected_since_) return respond(fail(ErrorCode::unavailable, "etcd is out of reach"));
    if (!drain.leaving && !has_successor(view_)) return respond(no_successor());
    if (drain.leaving) owned_.leave(now() + timing().lease);
    view_.me.draining = true;
    drainers_.push_back(std::move(respond));
    stable_until_ = {};
    alarm_.set(now());
  }

 private:
  static tl::unexpected<Error> no_successor() {
    return fail(ErrorCode::unavailable, "no other node can take the shards");
  }

  const Timing& timing() const { return node().environment.timing; }
  const EtcdSettings& etcd() const { return node().settings.etcd; }
  Coordinator& coordinator() const { return *node().environment.coordinator; }

  std::size_t count_rows(const std::function<bool(const ShardRow&)>& counts) const {
    return state_.table ? std::ranges::count_if(state_.table->rows, counts) : 0;
  }

  void stop() override { owned_.end_all(); }

  void check() {
    if (std::exchange(checking_, true)) return;
    const auto read = resuming<Rows>([this, sent = now()](Result<Rows> rows) {
      rows ? confirm(std::move(*rows), sent) : note_etcd_lost(rows.error());
    });
    coordinator().announce(
        member_key(etcd(), node().self.name), encode(view_.me), timing().presence,
        [node = shared_node(), read](const Result<void>& announced) {
          if (!announced) return read(fail(announced.error()));
          node->environment.coordinator->read({cluster_state_prefix(node->settings.etcd)}, read);
        });
  }

  void check_again(Duration delay) {
    checking_ = false;
    alarm_.set(now() + delay);
  }

  void note_etcd_lost(const Error& error) {
    if (node().coordinator_problem.get().empty()) {
      spdlog::error("etcd_out_of_reach error={} effect=\"fetching stops within {}\"",
                    in_quotes(error.message), describe(timing().lease));
    }
    node().coordinator_problem.set(error.message);
    connected_since_.reset();
    last_present_.clear();
    if (owned_.leaving()) answer_drainers(fail(error));
    check_again(timing().check_every);
  }

  void confirm(Rows rows, Time sent) {
    if (!connected_since_) {
      spdlog::info("etcd_in_reach");
      node().coordinator_problem.set("");
      connected_since_ = now();
    }
    std::vector<std::int64_t> revisions;
    for (const auto& row : rows) revisions.push_back(row.revision);
    auto reachable = node().reachable_peers.get();
    if (now() < stable_until_ && revisions == revisions_ && reachable == view_.reachable) {
      node().ownership.confirm_until(sent + timing().lease);
      return check_again(timing().check_every);
    }
    revisions_ = std::move(revisions);
    view_.reachable = std::move(reachable);
    stable_until_ = {};

    auto state = read_cluster_state(etcd(), std::move(rows));
    const auto objection = state ? reason_to_stay_out(*state, view_.me) : state.error();
    if (objection) return leave_cluster([this, objection] { node().fatal_error.set(objection); });
    state_ = std::move(*state);
    update_view();
    if (!state_.table) return bootstrap();

    join(*state_.table);
    owned_.apply_table(*state_.table, view_.me);
    node().ownership.confirm_until(sent + timing().lease);
    ask(DescribeCopies{},
        [this](const auto& copies) { plan(copies.value_or(std::vector<CopyState>(shard_count))); });
  }

  void update_view() {
    view_.peers.clear();
    for (const auto& member : state_.members) {
      last_present_[member.replica.node] = now();
      if (member.replica.node == node().self.name) continue;
      const auto why = disagreement(view_.me, member);
      if (!why) view_.peers.push_back(member);
      if (why && std::exchange(last_refused_, member.incarnation) != member.incarnation) {
        spdlog::error("node_refused node={} reason={}", in_quotes(member.replica.node),
                      in_quotes(*why));
      }
    }
    view_.absence_counts = now() >= connected_since_.value_or(now()) + timing().presence;
    view_.given_up.clear();
    if (!state_.table) return;
    for (const auto& row : state_.table->rows) {
      for (const auto& name : {row.owner.node, row.standby.node}) {
        const auto seen = last_present_.try_emplace(name, now()).first->second;
        if (now() > seen + node().settings.give_up_after) view_.given_up.insert(name);
      }
    }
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
      return check_again(0ms);
    }
    auto members = view_.peers;
    members.push_back(me);
    const bool all_told = std::ranges::all_of(
        members, [](const Member& member) { return member.versions.size() == shard_count; });
    const bool rebuilding = std::ranges::any_of(members, &Member::clustered);
    const auto timeout =
        rebuilding ? node().settings.give_up_after : (me.cluster_id != 0 ? 0ms : timing().presence);
    const bool all_here = members.size() >= node().settings.nodes.size();
    if (all_told && (all_here || now() >= bootstrapping_since_ + timeout)) {
      spdlog::info("founding_cluster nodes={} from_earlier_stores={}", members.size(), rebuilding);
      return propose(bootstrap_table(members));
    }
    if (owned_.leaving()) return leave_cluster([this] { answer_drainers(Nothing{}); });
    node().coordinator_problem.set("etcd has no shard table yet; waiting for the other nodes");
    check_again(timing().check_every / 4);
  }

  void join(const ShardTable& table) {
    auto& me = view_.me;
    node().coordinator_problem.set("");
    me.versions.clear();
    if (me.clustered) return;
    node().store.set_cluster_id(table.cluster_id, true);
    me.cluster_id = table.cluster_id;
    me.clustered = true;
  }

  void plan(const std::vector<CopyState>& copies) {
    auto table = state_.table.value();
    std::vector<ReplicaId> standbys(shard_count);
    bool stable = view_.absence_counts && drainers_.empty();
    for (const Shard shard : all_shards()) {
      auto& row = table.rows[shard];
      if (owned_.holds(shard)) {
        row = owned_.advance(shard, row, copies[shard], view_);
        if (owned_.leads(shard)) standbys[shard] = standby_for(shard, view_);
        stable &= owned_.serves(shard) && copies[shard].standby == standbys[shard];
      } else if (!owned_.leaving() && should_claim(row, shard, view_)) {
        row = claimed(row, view_.me, now());
      }
      discard_if_spare(shard, row);
    }
    node().tell<ReplicatorActor>(CopyTo{std::move(standbys)});
    if (table.rows != state_.table.value().rows) return propose(table);
    if (drained()) {
      if (owned_.leaving()) return leave_cluster([this] { answer_drainers(Nothing{}); });
      answer_drainers(Nothing{});
    }
    if (!owned_.leaving() && !has_successor(view_)) answer_drainers(no_successor());
    if (stable) stable_until_ = now() + timing().lease;
    compact_history();
    check_again(owned_.in_transit() || !drainers_.empty() ? timing().check_every / 10
                                                          : timing().check_every);
  }

  bool drained() const {
    const auto& me = view_.me.replica;
    const auto outstanding = [&](const ShardRow& row) {
      if (owned_.leaving()) return row.owner == me && row.incarnation == view_.me.incarnation;
      return row.owner == me || (row.standby == me && row.released());
    };
    return !drainers_.empty() && count_rows(outstanding) == 0;
  }

  void answer_drainers(const Result<Nothing>& answer) {
    for (const auto& respond : std::exchange(drainers_, {})) respond(answer);
  }

  // A write that fails may still have happened, so only the next check tells what the table says.
  void propose(const ShardTable& table) {
    const auto key = table_key(etcd());
    coordinator().write({.guard = {{key, state_.table_revision}}, .puts = {{key, encode(table)}}},
                        resuming<bool>([this](const Result<bool>& written) {
                          check_again(written ? 0ms : timing().check_every);
                        }));
  }

  // Stops the checks and deletes this node's member key, so that its peers need not wait for the
  // key to expire.
  void leave_cluster(const std::function<void()>& then) {
    owned_.end_all();
    connected_since_.reset();
    coordinator().write({.erasures = {member_key(etcd(), node().self.name)}},
                        resuming<bool>([then](const auto& /*erased*/) { then(); }));
  }

  void discard_if_spare(Shard shard, const ShardRow& row) {
    const auto& me = view_.me.replica;
    const auto is_present = [&](const ReplicaId& replica) {
      return std::ranges::count(view_.peers, replica, &Member::replica) > 0;
    };
    const auto version = node().store.head(shard).version;
    auto& spare = spares_[shard];
    if (row.owner == me || !is_present(row.owner) || !is_present(row.standby) ||
        version != spare.version || spare.since < connected_since_) {
      spare = {version, now()};
    } else if (now() > spare.since + spare_copy_lifetime && version != Position{}) {
      std::ignore = node().store.discard(shard, version);
    }
  }

  // Compacts etcd's history. The shard table is rewritten most, so its revision is near the newest.
  void compact_history() {
    constexpr std::int64_t revisions_kept = 1'000;
    if (state_.latest_revision < compacted_to_ + 2 * revisions_kept) return;
    compacted_to_ = state_.latest_revision - revisions_kept;
    coordinator().compact(compacted_to_, [](const auto& /*another node may have been first*/) {});
  }

  LocalView view_;
  ClusterState state_;
  std::vector<std::int64_t> revisions_;
  OwnedShards owned_{*this};
  Alarm alarm_{*this, [this] { check(); }};
  bool checking_ = false;
  Time stable_until_;  // until then, an unchanged cluster state needs no new plan
  std::optional<Time> connected_since_;
  Time bootstrapping_since_;
  std::map<std::string, Time> last_present_;
  std::array<SpareCopy, shard_count> spares_;
  std::uint64_t last_refused_ = 0;
  std::int64_t compacted_to_ = 0;
  std::vector<Respond<Nothing>> drainers_;
};

}  // namespace

ClusterActor spawn_cluster(const Spawner& spawner) {
  return spawner.spawn<Cluster>();
}

}  // namespace serene
