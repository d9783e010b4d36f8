#include "actors/subscriptions/shard_records.hpp"

#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "actors/subscriptions/apply.hpp"

namespace serene {
namespace {

constexpr std::size_t rows_per_read = 5'000;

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

void ShardRecords::read_all(Coordinator::Range range, Rows rows, const Then<Rows>& then) {
  range.limit = rows_per_read;
  range.after = rows.empty() ? "" : rows.back().key;
  const auto all = std::make_shared<Rows>(std::move(rows));
  node_.environment.coordinator->read(range, self_.resuming<Rows>([=, this](Result<Rows> page) {
    if (!page) return then(std::move(page));
    std::ranges::move(*page, std::back_inserter(*all));
    page->size() < rows_per_read ? then(std::move(*all)) : read_all(range, std::move(*all), then);
  }));
}

void ShardRecords::reconcile(const Then<Nothing>& then) {
  in_step_ = false;
  epoch_ = node_.store.open_epoch(shard_).value_or(0);
  read_all(
      {etcd_records::fence_key(etcd(), shard_)}, {}, step<Rows>(then, [=, this](const Rows& rows) {
        fence_ =
            rows.empty() ? etcd_records::Fence{} : decode<etcd_records::Fence>(rows.front().value);
        fence_revision_ = rows.empty() ? 0 : rows.front().revision;
        if (fence_.epoch > epoch_) throw moved();
        const auto progress = node_.store.read<EtcdProgress>(shard_, Table::etcd_progress, "");
        stored_mark_ = progress ? progress->mark : Position{};
        read_changes(reconciliation_for(progress, fence_, fence_revision_),
                     progress.value_or(EtcdProgress{}), then);
      }));
}

void ShardRecords::read_changes(Reconciliation how, const EtcdProgress& progress,
                                const Then<Nothing>& then) {
  const auto read_controls = step<Rows>(then, [=, this](Rows feeds) {
    read_all({etcd_records::controls_prefix(etcd())}, {},
             step<Rows>(then, [=, this, feeds = std::make_shared<Rows>(std::move(feeds))](
                                  const Rows& controls) { correct(how, *feeds, controls, then); }));
  });
  const bool catching_up = how == Reconciliation::catch_up;
  if (catching_up && fence_.mark == progress.mark) return read_controls(Rows{});
  read_all({.prefix = etcd_records::feeds_prefix(etcd(), shard_),
            .changed_after = catching_up ? progress.revision : 0},
           {}, read_controls);
}

void ShardRecords::correct(Reconciliation how, const Rows& feeds, const Rows& controls,
                           const Then<Nothing>& then) {
  const auto listed = etcd_records::feeds_in(etcd(), shard_, feeds);
  const auto [in_store, in_etcd] =
      corrections_for(how, node_.store, shard_, listed, etcd_records::controls_in(etcd(), controls),
                      node_.settings(), node_.now());
  const bool refill = how == Reconciliation::refill;
  if (refill && log_.allows()) {
    spdlog::error(
        "etcd_went_back effect=\"its subscriptions and pauses are refilled from the stores\"");
  }
  if (!in_store.added.empty() || !in_store.removed.empty()) {
    spdlog::info("subscriptions_from_etcd shard={} added={} removed={}", shard_,
                 in_store.added.size(), in_store.removed.size());
  }
  next_generation_ = refill || fence_.generation == 0
                         ? std::optional{next_epoch(fence_.generation, node_.now())}
                         : std::nullopt;
  auto tombstones = in_etcd.removed;
  for (const auto& [name, subscription] : listed) {
    if (!subscription) tombstones.push_back(url_of(name));
  }
  note_tombstones(node_, shard_, tombstones);
  commit(etcd_records::writes_for(etcd(), shard_, in_etcd), in_store, then);
}

void ShardRecords::change(const SubscriptionChange& change, const Then<Nothing>& then) {
  if (!node_.clustered()) return apply_to_store(self_, shard_, change, then);
  commit(etcd_records::writes_for(etcd(), shard_, change), change, then);
}

void ShardRecords::drop_tombstones(const std::vector<std::string>& urls,
                                   const Then<Nothing>& then) {
  Writes writes;
  Change index{shard_};
  for (const auto& url : urls) {
    index.erase(Table::tombstone, url);
    if (node_.store.read<Subscription>(shard_, Table::subscription, url)) continue;
    writes[etcd_records::feeds_prefix(etcd(), shard_) + url] = std::nullopt;
  }
  commit(std::move(writes), {}, step<Nothing>(then, [=, this](Nothing) {
           then(node_.store.write(index).map([](bool) { return Nothing{}; }));
         }));
}

// The store notes its progress last, so that a crash before then has the change applied again.
void ShardRecords::commit(Writes writes, const SubscriptionChange& change,
                          const Then<Nothing>& then) {
  in_step_ = false;
  const auto note_progress = step<Nothing>(then, [this, then](Nothing) {
    Change progress{shard_};
    progress.put(Table::etcd_progress, "",
                 EtcdProgress{fence_.generation, fence_.mark, fence_revision_});
    value_or_throw(node_.store.write(std::move(progress)));
    in_step_ = true;
    then(Nothing{});
  });
  write_next(std::make_shared<Writes>(std::move(writes)), step<Nothing>(then, [=, this](Nothing) {
               apply_to_store(self_, shard_, change, note_progress);
             }));
}

// While etcd is being filled, the mark stays as it is, so an interrupted refill starts again.
void ShardRecords::write_next(const std::shared_ptr<Writes>& writes, const Then<Nothing>& then) {
  const auto key = etcd_records::fence_key(etcd(), shard_);
  Coordinator::Transaction transaction{.guard = {{key, fence_revision_}}};
  for (auto room = Coordinator::Transaction::most_operations - 1; room > 0 && !writes->empty();
       --room) {
    auto write = writes->extract(writes->begin());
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
