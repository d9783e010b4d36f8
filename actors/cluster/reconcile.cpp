#include "actors/cluster/reconcile.hpp"

#include <map>

#include "actors/feed/stored_feed.hpp"
#include "actors/feed/subscriptions.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/pauses.hpp"

namespace serene {
namespace {

using Rows = std::vector<Coordinator::Row>;

constexpr std::size_t rows_per_read = 5'000;

void read_all(Actor& self, const std::string& prefix, const std::shared_ptr<Rows>& rows,
              const Then<Rows>& then) {
  self.node().environment.coordinator->read(
      {prefix, rows->empty() ? "" : rows->back().key, rows_per_read},
      self.resuming<Rows>([&self, prefix, rows, then](Result<Rows> page) {
        if (!page) return then(std::move(page));
        std::ranges::move(*page, std::back_inserter(*rows));
        if (page->size() < rows_per_read) return then(std::move(*rows));
        read_all(self, prefix, rows, then);
      }));
}

// This and `reconcile_pauses` correct the store, and give the writes that etcd still needs.
subscriptions::EtcdWrites reconcile_feeds(Context& node, Shard shard, bool in_etcd,
                                          const Rows& rows) {
  const auto prefix = subscriptions::feeds_prefix(node.settings.etcd, shard);
  std::map<std::string, Subscription, std::less<>> stored;
  node.store.scan(key_of(shard, Table::subscription), [&](std::string_view key, auto record) {
    stored.emplace(name_in(key), decode<Subscription>(record));
    return true;
  });

  Change corrections{shard};
  for (const auto& row : rows) {
    const auto name = row.key.substr(prefix.size());
    const auto listed = subscriptions::subscription_in(row.value);
    if (const auto ours = stored.extract(name); !ours) {
      value_or_throw(add_feed(node.store, url_of(name), listed, node.now()));
    } else if (encode(ours.mapped()) != encode(listed)) {
      corrections.put(Table::subscription, name, listed);
    }
  }
  if (!corrections.batch.empty()) value_or_throw(node.store.write(std::move(corrections)));

  subscriptions::EtcdWrites lacking;
  for (const auto& [name, unlisted] : stored) {
    if (in_etcd) {
      value_or_throw(forget_feed(node.store, url_of(name)));
    } else {
      subscriptions::append(lacking, subscriptions::subscribe(node, url_of(name), unlisted));
    }
  }
  return lacking;
}

subscriptions::EtcdWrites reconcile_pauses(Context& node, Shard shard, bool in_etcd,
                                           const Rows& rows) {
  auto listed = subscriptions::pauses_in(node.settings.etcd, rows);
  std::erase_if(listed, [&](const auto& pause) {
    return shard_of(host_of(node.settings, pause.first)) != shard;
  });
  auto named = listed;
  if (!in_etcd) named.merge(pauses_of(node.store, shard));
  const auto wanted = by_host(named, node.settings, node.now());
  value_or_throw(replace_pauses(node.store, shard, wanted));

  subscriptions::EtcdWrites writes;
  for (const auto& [name, until] : listed) {
    if (!wanted.contains(name))
      subscriptions::append(writes, subscriptions::pause(node, name, std::nullopt));
  }
  for (const auto& [host, until] : wanted) {
    if (listed[host] != until)
      subscriptions::append(writes, subscriptions::pause(node, host, until));
  }
  return writes;
}

void reconcile_part(Actor& self, const std::string& prefix,
                    std::function<subscriptions::EtcdWrites(const Rows&)> reconcile,
                    Then<Nothing> then) {
  read_all(self, prefix, std::make_shared<Rows>(),
           [&self, reconcile = std::move(reconcile), then = std::move(then)](const auto& rows) {
             auto lacking = rows.and_then(
                 [&](const Rows& all) { return attempt([&] { return reconcile(all); }); });
             if (!lacking) return then(fail(lacking.error()));
             subscriptions::write(self, std::move(*lacking), then);
           });
}

}  // namespace

void reconcile_with_etcd(Actor& self, Shard shard, bool in_etcd, const Then<Nothing>& then) {
  auto& node = self.node();
  reconcile_part(self, subscriptions::feeds_prefix(node.settings.etcd, shard),
                 std::bind_front(reconcile_feeds, std::ref(node), shard, in_etcd),
                 [&self, &node, shard, in_etcd, then](const Result<Nothing>& feeds) {
                   if (!feeds) return then(feeds);
                   reconcile_part(self, subscriptions::pauses_prefix(node.settings.etcd),
                                  std::bind_front(reconcile_pauses, std::ref(node), shard, in_etcd),
                                  then);
                 });
}

}  // namespace serene
