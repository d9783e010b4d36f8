#include "actors/subscriptions/shard_records.hpp"

#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "actors/runtime/etcd.hpp"
#include "actors/subscriptions/apply.hpp"
#include "storage/instruction_rows.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

constexpr std::size_t fewest_rows_read = 20;
// etcd takes 1.5 MB in a request.
constexpr std::size_t bytes_per_write = 1'000'000;

Failure moved() {
  return {ErrorCode::out_of_reach, "the shard is moving between nodes"};
}

// As many writes as fit beside the fence. They are taken from the end, so that the old list of
// tokens goes only after their own keys have come.
Coordinator::Transaction take_transaction(etcd_records::Writes& writes) {
  Coordinator::Transaction transaction;
  std::size_t bytes = 0;
  for (auto room = Coordinator::Transaction::most_operations - 1; room > 0 && !writes.empty();
       --room) {
    const auto next = std::prev(writes.end());
    const auto size = next->first.size() + (next->second ? next->second->size() : 0);
    if (bytes > 0 && bytes + size > bytes_per_write) break;
    bytes += size;
    auto write = writes.extract(next);
    if (write.mapped()) {
      transaction.puts.emplace_back(std::move(write.key()), std::move(*write.mapped()));
    } else {
      transaction.erasures.push_back(std::move(write.key()));
    }
  }
  return transaction;
}

Change forgetting(Shard shard, const std::vector<Subject>& hosts) {
  Change change{shard};
  for (const auto& host : hosts) {
    save_controls(change, host.name, {});
    for (const auto table : {Table::stamp, Table::tombstone})
      change.erase(table, instruction_rows::row_name(host));
  }
  return change;
}

}  // namespace

bool ShardRecords::in_step() const {
  return !node_.clustered() || (in_step_ && node_.store.open_epoch(shard_) == epoch_);
}

void ShardRecords::review(const std::string& fence) {
  in_step_ &= fence == encode(fence_);
}

Task<> ShardRecords::reconcile() {
  in_step_ = false;
  epoch_ = node_.store.open_epoch(shard_).value_or(0);
  co_await read_fence();
  const auto progress = node_.store.read<EtcdProgress>(shard_, Table::etcd_progress, "");
  stored_mark_ = progress ? progress->mark : Position{};
  const auto how =
      reconciliation_for(progress, node_.store.lineage(shard_).own, fence_, fence_revision_);

  Rows rows;
  for (const auto& range : ranges_for(how, progress.value_or(EtcdProgress{})))
    std::ranges::move(co_await read_all(range), std::back_inserter(rows));

  const bool refill = how == Reconciliation::refill;
  probe<"etcd is refilled from a store">(refill);
  if (refill && log_.allows()) {
    spdlog::error(
        "etcd_went_back effect=\"its subscriptions, pauses and tokens are refilled from the "
        "stores\"");
  }
  next_generation_.reset();
  if (refill || fence_.generation == 0)
    next_generation_ = next_epoch(fence_.generation, node_.now());

  auto corrections =
      corrections_for(how, node_.store, shard_, etcd_records::instructions_in(etcd(), shard_, rows),
                      node_.settings(), node_.now());
  probe<"etcd has instructions that the store lacks">(!corrections.in_store.empty());
  if (!corrections.in_store.empty())
    spdlog::info("instructions_from_etcd shard={} count={}", shard_, corrections.in_store.size());
  auto writes = writes_for(corrections, std::exchange(rows, {}));
  co_await commit(std::move(writes), corrections.in_store, Source::elsewhere,
                  forgetting(shard_, corrections.strays));
}

Task<> ShardRecords::change(const Instructions& instructions, Source source) {
  if (!node_.clustered()) return apply_to_store(self_, shard_, instructions, source);
  return commit(etcd_records::writes_for(etcd(), shard_, instructions), instructions, source,
                Change{shard_});
}

Task<> ShardRecords::expire(Expiry expiry) {
  co_await commit(std::move(expiry.in_etcd), {}, Source::command, std::move(expiry.in_store));
}

// It is called after every wait.
void ShardRecords::require_same_epoch() const {
  if (node_.store.open_epoch(shard_) != epoch_) throw moved();
}

Task<ShardRecords::Rows> ShardRecords::read_all(Coordinator::Range range) {
  for (Rows rows;; range.after = rows.back().key) {
    range.limit = rows_per_read_;
    auto page = co_await read_etcd(self_, range);
    // The rows may be too large to come in time.
    if (!page) rows_per_read_ = std::max(rows_per_read_ / 2, fewest_rows_read);
    require_same_epoch();
    if (!page) throw Failure{page.error()};
    std::ranges::move(*page, std::back_inserter(rows));
    if (page->size() < range.limit) co_return rows;
  }
}

Task<> ShardRecords::read_fence() {
  const auto rows = co_await read_all({etcd_records::fence_key(etcd(), shard_)});
  fence_ = rows.empty() ? etcd_records::Fence{} : decode<etcd_records::Fence>(rows.front().value);
  fence_revision_ = rows.empty() ? 0 : rows.front().revision;
  if (fence_.epoch > epoch_) throw moved();
}

std::vector<Coordinator::Range> ShardRecords::ranges_for(Reconciliation how,
                                                         const EtcdProgress& progress) const {
  std::vector<Coordinator::Range> ranges;
  const bool catching_up = how == Reconciliation::catch_up;
  if (!catching_up || fence_.mark != progress.mark) {
    ranges.push_back({.prefix = etcd_records::feeds_prefix(etcd(), shard_),
                      .changed_after = catching_up ? progress.revision : 0});
  }
  if (shard_ == instruction_rows::token_shard)
    ranges.push_back({etcd_records::tokens_prefix(etcd())});
  // An edit of the host groups moves controls between shards, so they are always read in full.
  ranges.push_back({etcd_records::controls_prefix(etcd())});
  return ranges;
}

// If the rows have format 2's list of tokens, that is added to the corrections and erased.
ShardRecords::Writes ShardRecords::writes_for(Corrections& corrections, const Rows& rows) const {
  auto& [in_store, in_etcd, strays] = corrections;
  const auto old_tokens = etcd_records::old_tokens_in(etcd(), rows);
  if (old_tokens && !in_store.contains(old_token_list()) &&
      !instruction_rows::read(node_.store, shard_, old_token_list())) {
    for (const auto& token : *old_tokens) {
      if (in_store.insert(token).second) in_etcd.insert(token);
    }
  }
  auto writes = etcd_records::writes_for(etcd(), shard_, std::exchange(in_etcd, {}));
  if (old_tokens) writes[etcd_records::tokens_prefix(etcd())].reset();
  return writes;
}

// The store notes its progress last, so that a crash before then has the change applied again.
Task<> ShardRecords::commit(Writes writes, const Instructions& instructions, Source source,
                            Change last) {
  in_step_ = false;
  co_await write_fenced(std::move(writes));
  co_await apply_to_store(self_, shard_, instructions, source);
  require_same_epoch();
  last.put(Table::etcd_progress, "", EtcdProgress{fence_.generation, fence_.mark, fence_revision_});
  value_or_throw(node_.store.write(std::move(last)));
  in_step_ = true;
}

// While etcd is being filled, the mark stays as it is, so an interrupted refill starts again.
Task<> ShardRecords::write_fenced(Writes writes) {
  const auto key = etcd_records::fence_key(etcd(), shard_);
  do {
    auto transaction = take_transaction(writes);
    fence_.epoch = epoch_;
    if (next_generation_ && writes.empty())
      fence_.generation = std::exchange(next_generation_, {}).value();
    if (!next_generation_)
      fence_.mark = {epoch_, std::max(fence_.mark.sequence, stored_mark_.sequence) + 1};
    transaction.guard = {key, fence_revision_};
    transaction.puts.emplace_back(key, encode(fence_));

    const auto revision = co_await write_etcd(self_, std::move(transaction));
    if (!revision) node_.tell<ClusterActor>(EtcdWriteFailed{});
    require_same_epoch();
    probe<"another write reaches the fence first">(revision == 0);
    if (revision == 0) throw Failure{ErrorCode::unavailable, "another write reached etcd first"};
    fence_revision_ = value_or_throw(revision);
  } while (!writes.empty());
}

}  // namespace serene
