#include "actors/subscriptions/expiry.hpp"

#include "storage/instruction_rows.hpp"

namespace serene {
namespace {

constexpr std::size_t most_rows_read = 2'000;

// Visits some rows beyond `after`, which it moves on, and leaves empty at the end of the table.
void scan_on(const Store& store, const std::string& table, std::string& after,
             const std::function<void(std::string_view key, std::string_view row)>& visit) {
  std::size_t rows = 0;
  store.scan(
      table,
      [&](std::string_view key, std::string_view row) {
        visit(key, row);
        if (++rows == most_rows_read) after = key;
        return rows < most_rows_read;
      },
      std::exchange(after, {}));
}

}  // namespace

Expiry ExpirySearch::next(const Store& store, const EtcdSettings& etcd, Time now) {
  Expiry expiry{{}, Change{shard_}};
  const auto drop_if_old = [&](std::string_view key, std::string_view row) {
    auto tombstone = decode<Tombstone>(row);
    if (tombstone.in_etcd_until.value_or(end_of_time) > now) return;
    tombstone.in_etcd_until.reset();
    expiry.in_store.put(Table::tombstone, name_in(key), tombstone);
    expiry.in_etcd[etcd_records::key_of(etcd, shard_, instruction_rows::subject_in(key))].reset();
  };
  if (now >= next_look_at_tombstones_) {
    scan_on(store, key_of(shard_, Table::tombstone), tombstones_after_, drop_if_old);
    if (tombstones_after_.empty()) next_look_at_tombstones_ = now + one_day;
  }

  const auto drop_if_polled = [&](std::string_view key, std::string_view /*prior*/) {
    const Subject subject{Subject::Kind::feed, std::string{name_in(key)}};
    const auto feed = store.read<FeedRecord>(shard_, Table::feed, subject.name);
    if (!feed || feed->recent.empty()) return;
    auto instruction = instruction_rows::read(store, shard_, subject).value();
    instruction.prior.clear();
    instruction_rows::put_prior(expiry.in_store, store, subject.name, "");
    expiry.in_etcd[etcd_records::key_of(etcd, shard_, subject)] = encode(instruction);
  };
  scan_on(store, key_of(shard_, Table::prior), priors_after_, drop_if_polled);
  return expiry;
}

}  // namespace serene
