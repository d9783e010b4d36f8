#include "actors/subscriptions/reconcile.hpp"

#include "actors/host/host_name.hpp"

namespace serene {
namespace {

void reconcile_feeds(Reconciliation how, const Store& store, Shard shard,
                     const etcd_records::Feeds& feeds, Corrections& corrections) {
  for (const auto& [name, listed] : feeds) {
    const auto stored = store.read<Subscription>(shard, Table::subscription, name);
    if (encode(stored) == encode(listed)) continue;
    const bool refill = how == Reconciliation::refill;
    auto& behind = refill ? corrections.in_etcd : corrections.in_store;
    const auto& right = refill ? stored : listed;
    right ? behind.added.push_back({url_of(name), *right}) : behind.removed.push_back(url_of(name));
  }
  if (how == Reconciliation::catch_up) return;
  store.scan(key_of(shard, Table::tombstone), [&](std::string_view key, auto /*until*/) {
    const auto name = name_in(key);
    if (!feeds.contains(name) && !store.read<Subscription>(shard, Table::subscription, name)) {
      corrections.in_etcd.removed.push_back(url_of(name));
    }
    return true;
  });
  store.scan(key_of(shard, Table::subscription), [&](std::string_view key, auto record) {
    if (!feeds.contains(name_in(key))) {
      corrections.in_etcd.added.push_back({url_of(name_in(key)), decode<Subscription>(record)});
    }
    return true;
  });
}

void correct_controls(const ControlsByHost& have, const ControlsByHost& wanted,
                      SubscriptionChange& change) {
  for (const auto& [host, controls] : have) {
    if (!wanted.contains(host)) change.hosts[host] = {};
  }
  for (const auto& [host, controls] : wanted) {
    if (!have.contains(host) || have.at(host) != controls) change.hosts[host] = controls;
  }
}

}  // namespace

Reconciliation reconciliation_for(const std::optional<EtcdProgress>& stored,
                                  const etcd_records::Fence& fence, std::int64_t fence_revision) {
  if (!stored) return Reconciliation::merge;
  if (fence.mark < stored->mark) return Reconciliation::refill;
  const bool same_past =
      fence.generation == stored->generation && fence_revision >= stored->revision;
  return same_past ? Reconciliation::catch_up : Reconciliation::merge;
}

Corrections corrections_for(Reconciliation how, const Store& store, Shard shard,
                            const etcd_records::Feeds& feeds, ControlsByHost controls,
                            const Settings& settings, Time now) {
  Corrections corrections;
  reconcile_feeds(how, store, shard, feeds, corrections);

  // An edit of the host groups moves controls between shards, so they are always compared in full.
  const auto is_elsewhere = [&](const auto& named) {
    return shard_of(host_of(settings, named.first)) != shard;
  };
  std::erase_if(controls, is_elsewhere);
  const auto stored = controls_in(store, shard);
  auto named = how == Reconciliation::refill ? ControlsByHost{} : controls;
  if (how != Reconciliation::catch_up) named.insert(stored.begin(), stored.end());
  std::erase_if(named, is_elsewhere);
  const auto wanted = by_host(named, settings, now);
  correct_controls(stored, wanted, corrections.in_store);
  correct_controls(controls, wanted, corrections.in_etcd);
  return corrections;
}

}  // namespace serene
