#include "actors/subscriptions/apply.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "actors/feed/replan.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/controls.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/mirror_uses.hpp"
#include "actors/subscriptions/packed_prior.hpp"
#include "actors/subscriptions/reconcile.hpp"
#include "storage/instruction_rows.hpp"
#include "util/probe.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using instruction_rows::row_name;

// A whole cluster that is restored from older backups keeps a feed that was removed meanwhile.
constexpr Duration tombstone_time_in_etcd = 30 * one_day;
constexpr Duration oldest_news = 7 * one_day;
// Polls of the shard wait for each write.
constexpr std::size_t most_rows_written = 500;

// Stores instructions in writes of a bounded size, and notes whom they concern. Throws Failure.
class Applying {
 public:
  Applying(Context& node, Shard shard, Source source)
      : node_{node}, change_{shard}, source_{source} {}

  void put(const Subject& subject, const Instruction& instruction) {
    const auto& [kind, name] = subject;
    if (kind == Subject::Kind::host) put_controls(name, instruction.controls());
    if (kind == Subject::Kind::feed) put_feed(url_of(name), instruction);
    if (kind == Subject::Kind::token) {
      instruction.token ? change_.put(Table::token, name, *instruction.token)
                        : change_.erase(Table::token, name);
    }
    if (instruction.ended) {
      ended_.emplace_back(subject, instruction.stamp);
    } else {
      change_.put(Table::stamp, row_name(subject), instruction.stamp);
      if (auto key = key_of(change_.shard, Table::tombstone, row_name(subject));
          node_.store.disk().get(key))
        change_.erase_key(key);
    }
    if (change_.batch.size() >= most_rows_written) write();
  }

  // Once the feeds have gone, so that a crash before then has them removed again.
  void put_tombstones() {
    for (const auto& [subject, stamp] : ended_) {
      const bool for_good = subject.kind == Subject::Kind::token;
      // A single node meets no other copy, though its tokens may come back from a backup.
      if (for_good || node_.clustered())
        change_.put(
            Table::tombstone, row_name(subject),
            Tombstone{stamp, for_good ? end_of_time : node_.now() + tombstone_time_in_etcd});
      change_.erase(Table::stamp, row_name(subject));
      if (subject.kind == Subject::Kind::feed) {
        instruction_rows::put_prior(change_, node_.store, subject.name, "");
        mirror_uses_.put(change_, url_of(subject.name), "", node_.now());
      }
      if (change_.batch.size() >= most_rows_written) write();
    }
    write();
  }

  void write() {
    if (change_.batch.empty()) return;
    mirror_uses_.put_counts(change_);
    value_or_throw(node_.store.write(std::exchange(change_, Change{change_.shard})));
  }

  std::vector<ReviewSettings> edited;
  std::vector<Url> removed;
  std::vector<std::string> hosts;

 private:
  PriorState prior_of(const Url& url, const Instruction& instruction) const {
    auto prior = unpacked(instruction.prior, url, node_.settings());
    if (prior) return std::move(*prior);
    spdlog::error("import_not_applied feed={} error={}", in_quotes(url.text()),
                  in_quotes(prior.error().message));
    return {};
  }

  // Only this actor adds feeds, so none can appear before the write.
  void put_feed(const Url& url, const Instruction& instruction) {
    const auto stored = load_subscription(node_.store, url);
    const bool is_there = stored.has_value();
    if (instruction.ended) {
      if (is_there) removed.push_back(url);
      return;
    }
    mirror_uses_.put(change_, url, instruction.subscription.mirrored_by, node_.now());
    auto prior = prior_of(url, instruction);
    if (is_there) {
      if (stored->mirror_only) {
        note_known_entries(change_, url, prior);
      } else if (!instruction.prior.empty()) {
        value_or_throw(adopt_prior_state(node_.store, url, prior));
      }
      change_.put(Table::subscription, url.text(), instruction.subscription);
      edited.push_back(
          {url, source_ == Source::command && stored->sealed != instruction.subscription.sealed});
    } else {
      const Time given_at{Duration{instruction.stamp}};
      const bool is_new = source_ == Source::command;
      // What it posted while its copies were away is news, and the rest is a repeat.
      prior.rebuilt =
          !is_new && instruction.prior.empty() && node_.ownership.given_up(change_.shard);
      probe<"a feed is rebuilt from etcd">(prior.rebuilt);
      probe<"an import's state comes from etcd or another copy">(!is_new &&
                                                                 !instruction.prior.empty());
      if (prior.rebuilt) prior.news_after = std::max(given_at, node_.now() - oldest_news);
      const auto due = is_new ? std::min(given_at, node_.now()) : node_.now();
      add_feed(change_, node_.store, url, instruction.subscription, due, &prior);
    }
    if (node_.clustered() && !instruction.prior.empty())
      instruction_rows::put_prior(change_, node_.store, url.text(), instruction.prior);
  }

  void put_controls(const std::string& host, const HostControls& controls) {
    save_controls(change_, host, controls);
    hosts.push_back(host);
    if (controls.empty() || stands_for_all(host)) return;
    // So that `hosts` lists a host that was paused or paced before it was ever asked.
    Change listing{change_.shard};
    listing.put(Table::host, host,
                HostRecord{.expires_at = controls.gap ? end_of_time : controls.paused_until});
    listing.guard = {key_of(listing.shard, Table::host, host), std::nullopt};
    value_or_throw(node_.store.write(std::move(listing)));
  }

  Context& node_;
  Change change_;
  MirrorUses mirror_uses_{node_.store};
  Source source_;
  std::vector<std::pair<Subject, std::uint64_t>> ended_;
};

// A feed's own actor erases or reschedules it, since a poll may be writing to it.
Task<> tell_actors(Actor& self, const Applying& applied) {
  std::vector<Future<Result<Nothing>>> told;
  told.reserve(applied.removed.size() + applied.edited.size() + applied.hosts.size());
  for (const auto& url : applied.removed) told.push_back(self.ask(ForgetFeed{url}));
  for (const auto& review : applied.edited) told.push_back(self.ask(review));
  for (const auto& host : applied.hosts) {
    told.push_back(self.ask(ReviewControls{host}));
    // A shorter pause or gap also frees what was waiting for the longer one. A queue that misses
    // this reopens by itself, so it is sent and not awaited.
    for (const auto& each : self.node().settings().nodes)
      std::ignore =
          self.ask_node(each.name, HostResumed{host}, self.node().environment.timing.reply);
  }
  for (const auto& answer : co_await when_all(std::move(told))) value_or_throw(answer);
}

// While a shard is not served, it has no such actors.
void do_without_actors(Context& node, const Applying& applied) {
  for (const auto& url : applied.removed) value_or_throw(forget_feed(node.store, url));
  for (const auto& [url, has_new_secret] : applied.edited)
    value_or_throw(
        apply_settings(node.store, url, node.settings().fetch, has_new_secret, node.now()));
}

// The subscriptions that a change has to write.
std::vector<FeedSubscription> subscriptions_for(const Store& store,
                                                const SubscriptionChange& change) {
  std::vector<FeedSubscription> feeds;
  std::set<std::string> distinct;
  for (const auto& feed : change.added) {
    if (const auto stored = load_subscription(store, feed.url); !stored) {
      if (distinct.insert(feed.url.text()).second) feeds.push_back(feed);
    } else if (auto both = shared(*stored, feed.subscription); encode(both) != encode(*stored)) {
      if (distinct.insert(feed.url.text()).second)
        feeds.push_back({feed.url, std::move(both), feed.prior});
    } else if (const auto record = feed.prior.empty() ? std::nullopt : load_feed(store, feed.url);
               record && record->recent.empty()) {
      // A feed that has not been polled yet can still use what its line of an import knows.
      feeds.push_back({feed.url, *stored, feed.prior});
    }
  }
  for (const auto& [url, edit, sealed] : change.edited) {
    const auto before = load_subscription(store, url);
    if (!before) continue;
    auto after = edited(*before, edit);
    after.sealed = sealed.value_or(after.sealed);
    if (encode(*before) != encode(after)) feeds.push_back({url, std::move(after)});
  }
  for (const auto& url : change.unmirrored) {
    auto stored = load_subscription(store, url);
    if (!stored || stored->mirror_only || !stored->is_mirrored()) continue;
    stored->mirrored_by.clear();
    feeds.push_back({url, std::move(*stored)});
  }
  return feeds;
}

bool is_name_taken(const Store& store, const StoredToken& token) {
  const auto all =
      instruction_rows::read_all(store, instruction_rows::token_shard, Subject::Kind::token);
  return std::ranges::any_of(all, [&](const auto& other) {
    return other.second.token && other.second.token->name == token.name;
  });
}

}  // namespace

std::set<std::string> feeds_concerned(const Store& store, const SubscriptionChange& change) {
  std::set<std::string> names;
  for (const auto& feed : change.added) {
    if (!is_subscribed(store, feed.url)) names.insert(feed.url.text());
  }
  for (const auto& url : change.removed) {
    if (load_subscription(store, url)) names.insert(url.text());
  }
  return names;
}

Instructions instructions_for(const Context& node, Shard shard, const SubscriptionChange& change) {
  Instructions instructions;
  const auto feeds = subscriptions_for(node.store, change);
  // The stamps of one change rise in its order, which keeps an imported file's within a host.
  auto given_at = node.now() - Duration{feeds.size()};
  const auto give = [&](const Subject& subject, Instruction instruction) {
    auto before = instruction_rows::read(node.store, shard, subject).value_or(Instruction{});
    instruction.stamp = next_epoch(before.stamp, given_at += 1ms);
    if (!instruction.ended && instruction.prior.empty())
      instruction.prior = std::move(before.prior);
    instructions[subject] = std::move(instruction);
  };
  for (const auto& [url, subscription, prior] : feeds)
    give({Subject::Kind::feed, url.text()}, {.subscription = subscription, .prior = prior});
  for (const auto& url : change.removed) {
    if (load_subscription(node.store, url))
      give({Subject::Kind::feed, url.text()}, {.ended = true});
  }
  for (const auto& url : change.unmirrored) {
    if (load_subscription(node.store, url).value_or(Subscription{}).mirror_only)
      give({Subject::Kind::feed, url.text()}, {.ended = true});
  }
  for (const auto& [host, paused_until, gap] : change.hosts) {
    const auto stored = load_controls(node.store, host);
    give({Subject::Kind::host, host},
         instruction_for({paused_until.value_or(stored.paused_until), gap.value_or(stored.gap)}));
  }
  for (const auto& [subject, instruction] : change.tokens) {
    if (!instruction.token || !is_name_taken(node.store, *instruction.token))
      give(subject, instruction);
  }
  for (const auto& [subject, instruction] : change.found) {
    const auto stored = instruction_rows::read(node.store, shard, subject);
    if (!belongs_elsewhere(subject, shard, node.settings()) &&
        (!stored || supersedes(subject, instruction, *stored)))
      instructions[subject] = instruction;
  }
  return instructions;
}

Task<> apply_to_store(Actor& self, Shard shard, const Instructions& instructions, Source source) {
  auto& node = self.node();
  const bool at_work = node.ownership.phase(shard) != Ownership::Phase::absent;
  Applying applying{node, shard, source};
  for (const auto& [subject, instruction] : instructions) applying.put(subject, instruction);
  applying.write();
  if (at_work) {
    co_await tell_actors(self, applying);
  } else {
    do_without_actors(node, applying);
  }
  applying.put_tombstones();
}

}  // namespace serene
