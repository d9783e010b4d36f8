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

void correct_pauses(const Pauses& have, const Pauses& wanted, SubscriptionChange& change) {
  for (const auto& [host, until] : have) {
    if (!wanted.contains(host)) change.pauses[host] = std::nullopt;
  }
  for (const auto& [host, until] : wanted) {
    if (!have.contains(host) || have.at(host) != until) change.pauses[host] = until;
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
                            const etcd_records::Feeds& feeds, Pauses pauses,
                            const Settings& settings, Time now) {
  Corrections corrections;
  reconcile_feeds(how, store, shard, feeds, corrections);

  // An edit of the host groups moves pauses between shards, so they are always compared in full.
  const auto is_elsewhere = [&](const auto& pause) {
    return shard_of(host_of(settings, pause.first)) != shard;
  };
  std::erase_if(pauses, is_elsewhere);
  const auto stored = pauses_of(store, shard);
  auto named = how == Reconciliation::refill ? Pauses{} : pauses;
  if (how != Reconciliation::catch_up) named.insert(stored.begin(), stored.end());
  std::erase_if(named, is_elsewhere);
  const auto wanted = by_host(named, settings, now);
  correct_pauses(stored, wanted, corrections.in_store);
  correct_pauses(pauses, wanted, corrections.in_etcd);
  return corrections;
}

}  // namespace serene
