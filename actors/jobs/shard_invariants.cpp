#include "actors/jobs/shard_invariants.hpp"

#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "model/mirror.hpp"
#include "util/invariant.hpp"

namespace serene {
namespace {

// Gives how many there are.
std::size_t for_each_row(const Readable& rows, Shard shard, Table table, const auto& visit) {
  std::size_t count = 0;
  const auto prefix = key_of(shard, table);
  rows.scan(prefix, end_of(prefix), [&](std::string_view key, std::string_view value) {
    visit(key, value);
    ++count;
    return true;
  });
  return count;
}

}  // namespace

void check_invariants(const Store& store, Shard shard) {
  if (!costly_invariants) return;
  const auto rows = store.disk().view(range_of(shard).from, range_of(shard).to);
  const auto stored_head = rows->get(key_of(shard, Table::head));
  const auto head = stored_head ? decode<ShardHead>(*stored_head) : ShardHead{};

  const auto feeds = for_each_row(*rows, shard, Table::feed, [&](auto key, auto value) {
    const auto feed = decode<FeedRecord>(value);
    const auto job = job_for(feed, url_of(std::string{name_in(key)}));
    invariant(job ? rows->get(key_of(*job)).has_value() : feed.status == FeedStatus::gone,
              "every active feed has a job");
  });
  const auto subscriptions = for_each_row(*rows, shard, Table::subscription, [&](auto key, auto) {
    invariant(rows->get(key_of(shard, Table::feed, name_in(key))).has_value(),
              "every subscription has its feed");
  });
  invariant(feeds == subscriptions && feeds == head.feeds, "a shard knows how many feeds it has");

  std::int64_t document_bytes = 0;
  for_each_row(*rows, shard, Table::document, [&](auto /*key*/, auto value) {
    document_bytes += std::ssize(decode<MirroredDocument>(value).compressed);
  });
  invariant(document_bytes == head.document_bytes, "a shard knows the size of its documents");

  std::uint64_t bytes = 0;
  for_each_row(*rows, shard, Table::event, [&](auto key, auto value) {
    const auto position = position_in(key);
    invariant(
        head.trimmed_to < position && position <= Position{head.version.epoch, head.last_event},
        "events lie between the last one trimmed and the last one logged");
    bytes += value.size();
  });
  invariant(bytes == head.event_bytes, "a shard knows the size of its events");
}

}  // namespace serene
