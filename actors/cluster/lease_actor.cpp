#include <spdlog/spdlog.h>

#include "actors/cluster/cluster_state.hpp"
#include "actors/runtime/etcd.hpp"
#include "actors/runtime/lock.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Asks etcd, about once a second, which shards are this process's. A successful check lets the node
// fetch for those for one lease, counted from when the check was sent. A successor waits longer
// than that. This actor waits for no other, and never touches the store.
class Lease : public TypedActor<Lease, LeaseActor> {
 public:
  Lease(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::lease} {}

  void start() override { in_background(keep_checking()); }

  void on(Announce announce) {
    member_ = std::move(announce.member);
    check_due_.set({});
  }

  Task<Result<Nothing>> on(Resign /*resign*/) {
    member_.clear();
    // A check that is under way would put the key back.
    const auto turn = co_await checking_.acquire();
    std::ignore = co_await write_etcd(*this, {.erasures = {own_key()}, .urgent = true});
    co_return Nothing{};
  }

 private:
  const Timing& timing() const { return node().environment.timing; }
  Coordinator& coordinator() const { return *node().environment.coordinator; }
  std::string own_key() const { return member_key(node().settings().etcd, node().self.name); }

  Task<> keep_checking() {
    while (true) {
      check_due_ = Promise<Nothing>{*this};
      if (member_.empty()) {
        co_await check_due_.future();
        continue;
      }
      // What was announced during a check that failed can wait for the next.
      if (!co_await check()) check_due_ = Promise<Nothing>{*this};
      after(timing().check_every, [due = check_due_] { due.set({}); });
      co_await check_due_.future();
    }
  }

  // Gives whether etcd answered.
  Task<bool> check() {
    const auto member = member_;
    const auto turn = co_await checking_.acquire();
    const auto sent = now();
    const auto announced = co_await wait_for<Result<void>>([&](auto done) {
      coordinator().announce(own_key(), member, timing().presence, std::move(done));
    });
    Result<EtcdRows> rows = announced.map([] { return EtcdRows{}; });
    if (announced) rows = co_await read_etcd(*this, {cluster_state_prefix(node().settings().etcd)});
    rows ? confirm(std::move(*rows), member, sent) : note_lost(rows.error());
    co_return rows.has_value();
  }

  void confirm(EtcdRows rows, const std::string& member, Time sent) {
    if (node().health.has(Problem::etcd_out_of_reach) || !rows_) spdlog::info("etcd_in_reach");
    node().health.clear(Problem::etcd_out_of_reach);
    if (!rows_ || rows != *rows_) {
      rows_ = std::make_shared<const EtcdRows>(std::move(rows));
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
    if (!node().health.has(Problem::etcd_out_of_reach)) {
      spdlog::error("etcd_out_of_reach error={} effect=\"fetching stops within {}\"",
                    in_quotes(error.message), describe(timing().lease));
    }
    node().health.report(Problem::etcd_out_of_reach, error.message);
    node().tell<ClusterActor>(EtcdChecked{fail(error)});
  }

  std::string member_;  // empty before the first announcement, and after a resignation
  std::shared_ptr<const EtcdRows> rows_;
  bool has_table_ = false;
  Lock checking_{*this};
  Promise<Nothing> check_due_{*this};
};

}  // namespace

LeaseActor spawn_lease(const Spawner& spawner) {
  return spawner.spawn<Lease>();
}

}  // namespace serene
