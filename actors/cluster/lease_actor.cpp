#include <spdlog/spdlog.h>

#include "actors/cluster/cluster_state.hpp"
#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

using Rows = std::vector<Coordinator::Row>;

// Asks etcd, about once a second, which shards are this process's. A successful check lets the node
// fetch for those for one lease, counted from when the check was sent. A successor waits longer
// than that. This actor waits for no other, and never touches the store.
class Lease : public TypedActor<Lease, LeaseActor> {
 public:
  Lease(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::lease} {}

  void on(Announce announce) {
    member_ = std::move(announce.member);
    check_wanted_ = true;
    check();
  }

  void on(Resign /*resign*/, Respond<Nothing> respond) {
    resigned_ = std::move(respond);
    check();
  }

 private:
  const Timing& timing() const { return node().environment.timing; }
  Coordinator& coordinator() const { return *node().environment.coordinator; }
  std::string own_key() const { return member_key(node().settings().etcd, node().self.name); }

  void check() {
    if (std::exchange(checking_, true)) return;
    if (resigned_) {
      return coordinator().write(
          {.erasures = {own_key()}, .urgent = true},
          resuming<std::int64_t>([this](const auto& /*erased*/) { resigned_(Nothing{}); }));
    }
    check_wanted_ = false;
    const auto read = resuming<Rows>([this, sent = now(), member = member_](Result<Rows> rows) {
      rows ? confirm(std::move(*rows), member, sent) : note_lost(rows.error());
      checking_ = false;
      if (resigned_ || (check_wanted_ && rows)) return check();
      after(timing().check_every, [this, this_check = checks_] {
        if (this_check == checks_) check();
      });
    });
    ++checks_;
    coordinator().announce(own_key(), member_, timing().presence,
                           [node = shared_node(), read](const Result<void>& announced) {
                             if (!announced) return read(fail(announced.error()));
                             node->environment.coordinator->read(
                                 {cluster_state_prefix(node->settings().etcd)}, read);
                           });
  }

  void confirm(Rows rows, const std::string& member, Time sent) {
    if (node().etcd_lost.exchange(false) || !rows_) {
      spdlog::info("etcd_in_reach");
      node().coordinator_problem.set("");
    }
    if (!rows_ || rows != *rows_) {
      rows_ = std::make_shared<const Rows>(std::move(rows));
      has_table_ = grant_shards(decode<Member>(member));
    }
    if (has_table_) node().ownership.confirm_until(sent + timing().lease);
    node().tell<ClusterActor>(EtcdChecked{rows_});
  }

  // Gives false if there is no table that this node can read.
  bool grant_shards(const Member& me) {
    const auto state = read_cluster_state(node().settings().etcd, *rows_);
    if (!state || !state->table) return false;
    for (const Shard shard : all_shards()) {
      const auto& row = state->table->rows[shard];
      const bool mine = row.owner == me.replica && row.incarnation == me.incarnation;
      node().ownership.grant(shard, mine ? row.epoch : 0);
    }
    return true;
  }

  void note_lost(const Error& error) {
    if (!node().etcd_lost.exchange(true)) {
      spdlog::error("etcd_out_of_reach error={} effect=\"fetching stops within {}\"",
                    in_quotes(error.message), describe(timing().lease));
    }
    node().coordinator_problem.set(error.message);
    node().tell<ClusterActor>(EtcdChecked{fail(error)});
  }

  std::string member_;
  std::shared_ptr<const Rows> rows_;
  bool has_table_ = false;
  bool checking_ = false;
  bool check_wanted_ = false;  // as soon as the one under way has ended
  std::uint64_t checks_ = 0;   // tells a timer that a later check has replaced it
  Respond<Nothing> resigned_;
};

}  // namespace

LeaseActor spawn_lease(const Spawner& spawner) {
  return spawner.spawn<Lease>();
}

}  // namespace serene
