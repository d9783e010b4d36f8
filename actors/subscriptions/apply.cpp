#include "actors/subscriptions/apply.hpp"

#include <set>

#include "actors/feed/replan.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/controls.hpp"

namespace serene {
namespace {

// A copy or a backup that is older than this keeps a feed that was removed meanwhile.
constexpr Duration tombstone_lifetime = 30 * one_day;
// Polls of the shard wait for each write.
constexpr std::size_t most_rows_written = 500;

// Gives those that were there already, and whose settings have thus changed.
std::vector<Url> add_feeds(Context& node, Shard shard, const std::vector<FeedSubscription>& feeds) {
  std::vector<Url> edited;
  std::set<std::string_view> added;
  Change change{shard};
  const auto write = [&] {
    value_or_throw(node.store.write(std::exchange(change, Change{shard})));
  };
  // All are due already. Distinct times keep an imported file's order within a host.
  auto due = node.now() - Duration{feeds.size()};
  for (const auto& [url, subscription, prior] : feeds) {
    due += 1ms;
    // Only this actor adds feeds, so none can appear before the write.
    if (!load_subscription(node.store, url) && added.insert(url.text()).second) {
      add_feed(change, node.store, url, subscription, due, prior.get());
    } else {
      change.put(Table::subscription, url.text(), subscription);
      edited.push_back(url);
    }
    if (change.batch.size() >= most_rows_written) write();
  }
  if (!change.batch.empty()) write();
  return edited;
}

void store_controls(Store& store, Shard shard, const std::string& host,
                    const HostControls& controls) {
  Change change{shard};
  save_controls(change, host, controls);
  value_or_throw(store.write(change));
  if (controls.empty()) return;
  // So that `hosts` lists a host that was paused or paced before it was ever asked.
  Change listing{shard};
  listing.put(Table::host, host,
              HostRecord{.expires_at = controls.gap ? end_of_time : controls.paused_until});
  listing.guard = {key_of(shard, Table::host, host), std::nullopt};
  value_or_throw(store.write(std::move(listing)));
}

// A feed's own actor erases or reschedules it, since a poll may be writing to it.
void tell_actors(Actor& self, const SubscriptionChange& change, const std::vector<Url>& edited,
                 const Then<Nothing>& then) {
  const auto unanswered = std::make_shared<std::size_t>(change.removed.size() + edited.size() +
                                                        change.hosts.size() + 1);
  const auto outcome = std::make_shared<Result<Nothing>>();
  const Then<Nothing> count = [=](const Result<Nothing>& answer) {
    if (!answer) *outcome = answer;
    if (--*unanswered == 0) then(*outcome);
  };
  for (const auto& url : change.removed) self.ask(ForgetFeed{url}, count);
  for (const auto& url : edited) self.ask(ReviewSettings{url}, count);
  for (const auto& [host, controls] : change.hosts) {
    self.ask(ReviewControls{host}, count);
    // A shorter pause or gap also frees what was waiting for the longer one.
    for (const auto& each : self.node().settings().nodes) {
      self.ask_node(each.name, HostResumed{host}, self.node().environment.timing.reply,
                    [](const auto& /*a queue that misses it reopens by itself*/) {});
    }
  }
  count(Nothing{});
}

}  // namespace

SubscriptionChange what_is_new(const Store& store, SubscriptionChange change) {
  std::set<std::string> distinct;
  std::erase_if(change.added, [&](const FeedSubscription& feed) {
    return !distinct.insert(feed.url.text()).second || load_subscription(store, feed.url);
  });
  std::erase_if(change.removed, [&](const Url& url) { return !load_subscription(store, url); });
  return change;
}

void apply_to_store(Actor& self, Shard shard, const SubscriptionChange& change,
                    const Then<Nothing>& then) {
  auto& node = self.node();
  const bool at_work = node.ownership.phase(shard) != Ownership::Phase::absent;
  std::vector<Url> edited;
  const auto stored = attempt([&] {
    edited = add_feeds(node, shard, change.added);
    note_tombstones(node, shard, change.removed);
    for (const auto& [host, controls] : change.hosts)
      store_controls(node.store, shard, host, controls);
    if (at_work) return Nothing{};
    for (const auto& url : change.removed) value_or_throw(forget_feed(node.store, url));
    for (const auto& url : edited)
      value_or_throw(apply_settings(node.store, url, node.settings().fetch, node.now()));
    return Nothing{};
  });
  (stored && at_work) ? tell_actors(self, change, edited, then) : then(stored);
}

void note_tombstones(Context& node, Shard shard, const std::vector<Url>& feeds) {
  if (!node.clustered() || feeds.empty()) return;
  Change change{shard};
  for (const auto& url : feeds)
    change.put(Table::tombstone, url.text(), node.now() + tombstone_lifetime);
  value_or_throw(node.store.write(std::move(change)));
}

std::vector<std::string> expired_tombstones(const Store& store, Shard shard, Time now) {
  constexpr std::size_t most = 10'000;
  std::vector<std::string> names;
  store.scan(key_of(shard, Table::tombstone), [&](std::string_view key, std::string_view value) {
    if (decode<Time>(value) <= now) names.emplace_back(name_in(key));
    return names.size() < most;
  });
  return names;
}

}  // namespace serene
