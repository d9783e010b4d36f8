#include "actors/subscriptions/apply.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "actors/feed/replan.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/controls.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/packed_prior.hpp"
#include "actors/subscriptions/reconcile.hpp"
#include "base/probe.hpp"
#include "base/text.hpp"
#include "storage/instruction_rows.hpp"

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
      if (subject.kind == Subject::Kind::feed)
        instruction_rows::put_prior(change_, node_.store, subject.name, "");
      if (change_.batch.size() >= most_rows_written) write();
    }
    write();
  }

  void write() {
    if (change_.batch.empty()) return;
    value_or_throw(node_.store.write(std::exchange(change_, Change{change_.shard})));
  }

  std::vector<Url> edited;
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
    const bool is_there = load_subscription(node_.store, url).has_value();
    if (instruction.ended) {
      if (is_there) removed.push_back(url);
      return;
    }
    auto prior = prior_of(url, instruction);
    if (is_there) {
      if (!instruction.prior.empty()) value_or_throw(adopt_prior_state(node_.store, url, prior));
      change_.put(Table::subscription, url.text(), instruction.subscription);
      edited.push_back(url);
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
    if (controls.empty()) return;
    // So that `hosts` lists a host that was paused or paced before it was ever asked.
    Change listing{change_.shard};
    listing.put(Table::host, host,
                HostRecord{.expires_at = controls.gap ? end_of_time : controls.paused_until});
    listing.guard = {key_of(listing.shard, Table::host, host), std::nullopt};
    value_or_throw(node_.store.write(std::move(listing)));
  }

  Context& node_;
  Change change_;
  Source source_;
  std::vector<std::pair<Subject, std::uint64_t>> ended_;
};

// A feed's own actor erases or reschedules it, since a poll may be writing to it.
void tell_actors(Actor& self, const Applying& applied, const Then<Nothing>& then) {
  const auto unanswered = std::make_shared<std::size_t>(
      applied.removed.size() + applied.edited.size() + applied.hosts.size() + 1);
  const auto outcome = std::make_shared<Result<Nothing>>();
  const Then<Nothing> count = [=](const Result<Nothing>& answer) {
    if (!answer) *outcome = answer;
    if (--*unanswered == 0) then(*outcome);
  };
  for (const auto& url : applied.removed) self.ask(ForgetFeed{url}, count);
  for (const auto& url : applied.edited) self.ask(ReviewSettings{url}, count);
  for (const auto& host : applied.hosts) {
    self.ask(ReviewControls{host}, count);
    // A shorter pause or gap also frees what was waiting for the longer one.
    for (const auto& each : self.node().settings().nodes) {
      self.ask_node(each.name, HostResumed{host}, self.node().environment.timing.reply,
                    [](const auto& /*a queue that misses it reopens by itself*/) {});
    }
  }
  count(Nothing{});
}

// While a shard is not served, it has no such actors.
void do_without_actors(Context& node, const Applying& applied) {
  for (const auto& url : applied.removed) value_or_throw(forget_feed(node.store, url));
  for (const auto& url : applied.edited)
    value_or_throw(apply_settings(node.store, url, node.settings().fetch, node.now()));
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

Instructions instructions_for(const Context& node, Shard shard, const SubscriptionChange& change) {
  Instructions instructions;
  // The stamps of one change rise in its order, which keeps an imported file's within a host.
  auto given_at = node.now() - Duration{change.added.size()};
  const auto give = [&](const Subject& subject, Instruction instruction) {
    auto before = instruction_rows::read(node.store, shard, subject).value_or(Instruction{});
    instruction.stamp = next_epoch(before.stamp, given_at += 1ms);
    if (!instruction.ended && instruction.prior.empty())
      instruction.prior = std::move(before.prior);
    instructions[subject] = std::move(instruction);
  };
  for (const auto& [url, subscription, prior] : change.added)
    give({Subject::Kind::feed, url.text()}, {.subscription = subscription, .prior = prior});
  for (const auto& url : change.removed) give({Subject::Kind::feed, url.text()}, {.ended = true});
  for (const auto& [host, controls] : change.hosts)
    give({Subject::Kind::host, host}, instruction_for(controls));
  for (const auto& [subject, instruction] : change.tokens) give(subject, instruction);
  for (const auto& [subject, instruction] : change.found) {
    const auto stored = instruction_rows::read(node.store, shard, subject);
    if (!belongs_elsewhere(subject, shard, node.settings()) &&
        (!stored || supersedes(subject, instruction, *stored)))
      instructions[subject] = instruction;
  }
  return instructions;
}

void apply_to_store(Actor& self, Shard shard, const Instructions& instructions, Source source,
                    const Then<Nothing>& then) {
  auto& node = self.node();
  const bool at_work = node.ownership.phase(shard) != Ownership::Phase::absent;
  const auto applying = std::make_shared<Applying>(node, shard, source);
  const auto stored = attempt([&] {
    for (const auto& [subject, instruction] : instructions) applying->put(subject, instruction);
    applying->write();
    if (!at_work) do_without_actors(node, *applying);
    return Nothing{};
  });
  const auto finish = [applying, then](const Result<Nothing>& outcome) {
    if (!outcome) return then(outcome);
    then(attempt([&] {
      applying->put_tombstones();
      return Nothing{};
    }));
  };
  (stored && at_work) ? tell_actors(self, *applying, finish) : finish(stored);
}

}  // namespace serene
