#include "actors/subscriptions/shard_records.hpp"

#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "actors/subscriptions/apply.hpp"
#include "base/probe.hpp"
#include "storage/instruction_rows.hpp"

namespace serene {
namespace {

constexpr std::size_t fewest_rows_read = 20;
// etcd takes 1.5 MB in a request.
constexpr std::size_t bytes_per_write = 1'000'000;

Failure moved() {
  return {ErrorCode::out_of_reach, "the shard is moving between nodes"};
}

}  // namespace

bool ShardRecords::in_step() const {
  return !node_.clustered() || (in_step_ && node_.store.open_epoch(shard_) == epoch_);
}

void ShardRecords::review(const std::string& fence) {
  in_step_ &= fence == encode(fence_);
}

template <class T>
Then<T> ShardRecords::step(const Then<Nothing>& then, std::function<void(T)> next) {
  return [this, then, next = std::move(next)](Result<T> result) {
    const auto went_on = attempt([&] {
      if (node_.store.open_epoch(shard_) != epoch_) throw moved();
      next(value_or_throw(std::move(result)));
      return Nothing{};
    });
    if (!went_on) then(went_on);
  };
}

void ShardRecords::read_all(std::vector<Coordinator::Range> ranges, Rows rows,
                            const Then<Rows>& then) {
  if (ranges.empty()) return then(std::move(rows));
  ranges.back().limit = rows_per_read_;
  const auto all = std::make_shared<Rows>(std::move(rows));
  node_.environment.coordinator->read(
      ranges.back(), self_.resuming<Rows>([=, this](Result<Rows> page) mutable {
        if (!page) {
          // The rows may be too large to come in time.
          rows_per_read_ = std::max(rows_per_read_ / 2, fewest_rows_read);
          return then(std::move(page));
        }
        if (page->size() < ranges.back().limit) {
          ranges.pop_back();
        } else {
          ranges.back().after = page->back().key;
        }
        std::ranges::move(*page, std::back_inserter(*all));
        read_all(std::move(ranges), std::move(*all), then);
      }));
}

void ShardRecords::reconcile(const Then<Nothing>& then) {
  in_step_ = false;
  epoch_ = node_.store.open_epoch(shard_).value_or(0);
  read_all({{etcd_records::fence_key(etcd(), shard_)}}, {},
           step<Rows>(then, [=, this](const Rows& rows) {
             fence_ = rows.empty() ? etcd_records::Fence{}
                                   : decode<etcd_records::Fence>(rows.front().value);
             fence_revision_ = rows.empty() ? 0 : rows.front().revision;
             if (fence_.epoch > epoch_) throw moved();
             const auto progress = node_.store.read<EtcdProgress>(shard_, Table::etcd_progress, "");
             stored_mark_ = progress ? progress->mark : Position{};
             read_changes(reconciliation_for(progress, node_.store.lineage(shard_).own, fence_,
                                             fence_revision_),
                          progress.value_or(EtcdProgress{}), then);
           }));
}

void ShardRecords::read_changes(Reconciliation how, const EtcdProgress& progress,
                                const Then<Nothing>& then) {
  // An edit of the host groups moves controls between shards, so they are always read in full.
  std::vector<Coordinator::Range> ranges{{etcd_records::controls_prefix(etcd())}};
  if (shard_ == instruction_rows::token_shard)
    ranges.push_back({etcd_records::tokens_prefix(etcd())});
  const bool catching_up = how == Reconciliation::catch_up;
  if (!catching_up || fence_.mark != progress.mark) {
    ranges.push_back({.prefix = etcd_records::feeds_prefix(etcd(), shard_),
                      .changed_after = catching_up ? progress.revision : 0});
  }
  read_all(std::move(ranges), {},
           step<Rows>(then, [=, this](const Rows& rows) { correct(how, rows, then); }));
}

void ShardRecords::correct(Reconciliation how, const Rows& rows, const Then<Nothing>& then) {
  const bool refill = how == Reconciliation::refill;
  probe<"etcd is refilled from a store">(refill);
  if (refill && log_.allows()) {
    spdlog::error(
        "etcd_went_back effect=\"its subscriptions, pauses and tokens are refilled from the "
        "stores\"");
  }
  auto [in_store, in_etcd, strays] =
      corrections_for(how, node_.store, shard_, etcd_records::instructions_in(etcd(), shard_, rows),
                      node_.settings(), node_.now());
  probe<"etcd has instructions that the store lacks">(!in_store.empty());
  if (!in_store.empty())
    spdlog::info("instructions_from_etcd shard={} count={}", shard_, in_store.size());
  next_generation_ = refill || fence_.generation == 0
                         ? std::optional{next_epoch(fence_.generation, node_.now())}
                         : std::nullopt;

  const auto old_tokens = etcd_records::old_tokens_in(etcd(), rows);
  if (old_tokens && !in_store.contains(old_token_list()) &&
      !instruction_rows::read(node_.store, shard_, old_token_list())) {
    for (const auto& token : *old_tokens) {
      if (in_store.insert(token).second) in_etcd.insert(token);
    }
  }
  auto writes = etcd_records::writes_for(etcd(), shard_, in_etcd);
  if (old_tokens) writes[etcd_records::tokens_prefix(etcd())].reset();

  Change forgetting{shard_};
  for (const auto& host : strays) {
    save_controls(forgetting, host.name, {});
    for (const auto table : {Table::stamp, Table::tombstone})
      forgetting.erase(table, instruction_rows::row_name(host));
  }
  commit(std::move(writes), in_store, Source::elsewhere, std::move(forgetting), then);
}

void ShardRecords::change(const Instructions& instructions, Source source,
                          const Then<Nothing>& then) {
  if (!node_.clustered()) return apply_to_store(self_, shard_, instructions, source, then);
  commit(etcd_records::writes_for(etcd(), shard_, instructions), instructions, source,
         Change{shard_}, then);
}

void ShardRecords::expire(Expiry expiry, const Then<Nothing>& then) {
  commit(std::move(expiry.in_etcd), {}, Source::command, std::move(expiry.in_store), then);
}

// The store notes its progress last, so that a crash before then has the change applied again.
void ShardRecords::commit(Writes writes, const Instructions& instructions, Source source,
                          Change last, const Then<Nothing>& then) {
  in_step_ = false;
  const auto note_progress =
      step<Nothing>(then, [this, then, last = std::make_shared<Change>(std::move(last))](Nothing) {
        auto progress = std::move(*last);
        progress.put(Table::etcd_progress, "",
                     EtcdProgress{fence_.generation, fence_.mark, fence_revision_});
        value_or_throw(node_.store.write(std::move(progress)));
        in_step_ = true;
        then(Nothing{});
      });
  const auto applied = std::make_shared<const Instructions>(instructions);
  write_next(std::make_shared<Writes>(std::move(writes)), step<Nothing>(then, [=, this](Nothing) {
               apply_to_store(self_, shard_, *applied, source, note_progress);
             }));
}

// While etcd is being filled, the mark stays as it is, so an interrupted refill starts again.
void ShardRecords::write_next(const std::shared_ptr<Writes>& writes, const Then<Nothing>& then) {
  const auto key = etcd_records::fence_key(etcd(), shard_);
  Coordinator::Transaction transaction{.guard = {{key, fence_revision_}}};
  std::size_t bytes = 0;
  // From the end, so that the old list of tokens goes only after their own keys have come.
  for (auto room = Coordinator::Transaction::most_operations - 1; room > 0 && !writes->empty();
       --room) {
    const auto next = std::prev(writes->end());
    const auto size = next->first.size() + (next->second ? next->second->size() : 0);
    if (bytes > 0 && bytes + size > bytes_per_write) break;
    bytes += size;
    auto write = writes->extract(next);
    if (write.mapped()) {
      transaction.puts.emplace_back(std::move(write.key()), std::move(*write.mapped()));
    } else {
      transaction.erasures.push_back(std::move(write.key()));
    }
  }
  fence_.epoch = epoch_;
  if (next_generation_ && writes->empty())
    fence_.generation = std::exchange(next_generation_, {}).value();
  if (!next_generation_)
    fence_.mark = {epoch_, std::max(fence_.mark.sequence, stored_mark_.sequence) + 1};
  transaction.puts.emplace_back(key, encode(fence_));
  const auto go_on = step<std::int64_t>(then, [=, this](std::int64_t revision) {
    probe<"another write reaches the fence first">(revision == 0);
    if (revision == 0) throw Failure{ErrorCode::unavailable, "another write reached etcd first"};
    fence_revision_ = revision;
    writes->empty() ? then(Nothing{}) : write_next(writes, then);
  });
  node_.environment.coordinator->write(
      std::move(transaction),
      self_.resuming<std::int64_t>([this, go_on](const Result<std::int64_t>& written) {
        if (!written) node_.etcd_write_failed = true;
        go_on(written);
      }));
}

}  // namespace serene
