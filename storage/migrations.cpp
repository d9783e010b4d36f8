#include "storage/migrations.hpp"

#include <spdlog/spdlog.h>

#include <array>

#include "storage/instruction_rows.hpp"
#include "storage/replication_log.hpp"
#include "storage/store.hpp"

namespace serene {
namespace {

// Format 2 keeps a feed's subscription apart from its poll state, and counts failing feeds.
void add_subscription_records(Disk& disk, Shard shard) {
  Change change{shard};
  const auto feeds = key_of(shard, Table::feed);
  disk.scan(feeds, end_of(feeds), [&](std::string_view key, std::string_view record) {
    change.count_status(decode<FeedRecord>(record).status, 1);
    change.put(Table::subscription, name_in(key), Subscription{});
    return true;
  });
  if (!change.failing_added.empty()) {
    auto head = decode<ShardHead>(disk.get(key_of(shard, Table::head)).value());
    head.failing = {change.failing_added.begin(), change.failing_added.end()};
    change.put(Table::head, "", head);
  }
  if (!change.batch.empty()) value_or_throw(disk.write(change.batch));
}

// Format 3 has one kind of tombstone, and a row for each token.
void add_instruction_rows(Disk& disk, Shard shard) {
  Change change{shard};
  const auto tombstones = key_of(shard, Table{'k'});
  disk.scan(tombstones, end_of(tombstones), [&](std::string_view key, std::string_view until) {
    const Subject feed{Subject::Kind::feed, std::string{name_in(key)}};
    if (!disk.get(key_of(shard, Table::subscription, feed.name)))
      change.put(Table::tombstone, instruction_rows::row_name(feed),
                 Tombstone{.in_etcd_until = decode<Time>(until)});
    change.erase_key(key);
    return true;
  });
  if (const auto list = disk.get(key_of(shard, Table::token))) {
    change.erase(Table::token, "");
    // A node's tokens stopped working when it became a cluster, and nobody could revoke them.
    const auto identity = decode<Store::Identity>(disk.get(key_of(0, Table::identity)).value());
    const auto tokens = identity.clustered
                            ? Instructions{}
                            : instruction_rows::from_old_list(decode<TokenList>(*list));
    for (const auto& [subject, instruction] : tokens) {
      instruction.token ? change.put(Table::token, subject.name, *instruction.token)
                        : change.put(Table::tombstone, instruction_rows::row_name(subject),
                                     Tombstone{.in_etcd_until = end_of_time});
    }
  }
  // The replication log names keys that are no more.
  change.batch.push_back(replication_log::trim(shard, std::nullopt));
  value_or_throw(disk.write(change.batch));
}

// The step from format N to N + 1 is the Nth. A step may run twice. It leaves the shard's version
// alone, since the owner and the standby each make the same change to their own copy.
constexpr std::array steps{add_subscription_records, add_instruction_rows};
static_assert(steps.size() + 1 == Store::format_version);

}  // namespace

void migrate(Disk& disk) {
  const auto stored = disk.get(key_of(0, Table::identity));
  if (!stored) return;
  for (auto identity = decode<Store::Identity>(*stored); identity.format < Store::format_version;) {
    spdlog::info("migrating_store from={} to={}", identity.format, identity.format + 1);
    for (const Shard shard : all_shards()) steps.at(identity.format - 1)(disk, shard);
    ++identity.format;
    Change change{0};
    change.put(Table::identity, "", identity);
    value_or_throw(disk.write(change.batch));
  }
}

}  // namespace serene
