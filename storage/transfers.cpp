#include "storage/transfers.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

// What goes before the keys of a transfer, unless it is small enough to be logged.
Batch erasures_before(const TransferPart& first) {
  return first.snapshot ? erasure_of(first.shard)
                        : Batch{replication_log::trim(first.shard, std::nullopt)};
}

}  // namespace

Divergence divergence_of(const Store& store, Shard shard, const History& owners,
                         std::size_t most_key_bytes) {
  const auto copy = store.lineage(shard);
  Divergence divergence{copy.version()};
  // What the owner has only carried over is no state that it ever had.
  const auto common = Lineage{owners}.last_covered(copy.own);
  if (!common) return divergence;
  if (const auto keys =
          replication_log::changed_since(store.disk(), shard, common->version(), most_key_bytes)) {
    divergence.common = common->version();
    divergence.keys = {keys->begin(), keys->end()};
  }
  return divergence;
}

OutgoingTransfer::OutgoingTransfer(const Store& store, Shard shard, const Divergence& copy,
                                   std::size_t most_key_bytes)
    : view_{store.disk().view(key_of(shard, Table::log), range_of(shard).to)},
      next_{.shard = shard,
            .replaces = copy.version,
            .snapshot = true,
            .version = replication_log::version_of(*view_, shard)},
      snapshot_from_{range_of(shard).from} {
  if (!copy.common) return;
  auto keys = replication_log::changed_since(*view_, shard, *copy.common, most_key_bytes);
  probe<"the log does not reach back, so a snapshot is sent">(!keys);
  if (!keys) return;
  probe<"a transfer has only the keys that differ">();
  next_.snapshot = false;
  changed_keys_ = std::move(*keys);
  changed_keys_.insert(copy.keys.begin(), copy.keys.end());
}

TransferPart OutgoingTransfer::next_part(std::size_t bytes) {
  auto part = next_;
  ++next_.index;
  part.snapshot ? read_snapshot(part, bytes) : read_changed_keys(part, bytes);
  return part;
}

void OutgoingTransfer::read_changed_keys(TransferPart& part, std::size_t bytes) {
  for (std::size_t size = 0; size < bytes && !changed_keys_.empty();) {
    auto key = std::move(changed_keys_.extract(changed_keys_.begin()).value());
    auto value = view_->get(key);
    const auto kind = value ? Operation::Kind::put : Operation::Kind::erase;
    part.batch.push_back({kind, std::move(key), std::move(value).value_or("")});
    size += sizeof(Operation) + part.batch.back().key.size() + part.batch.back().value.size();
  }
  part.last = changed_keys_.empty();
}

void OutgoingTransfer::read_snapshot(TransferPart& part, std::size_t bytes) {
  std::size_t size = 0;
  part.last = true;
  view_->scan(std::string{snapshot_from_}, range_of(part.shard).to, [&](auto key, auto value) {
    if (size >= bytes) {
      snapshot_from_ = key;
      return part.last = false;
    }
    part.batch.push_back({Operation::Kind::put, std::string{key}, std::string{value}});
    size += sizeof(Operation) + key.size() + value.size();
    return true;
  });
}

Result<Nothing> IncomingTransfer::take(TransferPart part) {
  if (part.index == 0 && part.last) return install_whole(std::move(part));
  auto batch = std::exchange(part.batch, {});
  if (part.index == 0) {
    staged_ = store_.disk().stage();
    const auto erasures = erasures_before(part);
    batch.insert(batch.begin(), erasures.begin(), erasures.end());
  } else if (!staged_ ||
             std::tie(part.shard, part.replaces, part.snapshot, part.version, part.index) !=
                 std::tie(awaited_.shard, awaited_.replaces, awaited_.snapshot, awaited_.version,
                          awaited_.index)) {
    return Nothing{};
  }
  probe<"a transfer has several parts">();
  awaited_ = part;
  ++awaited_.index;
  auto result = staged_->add(batch);
  if (result && part.last) result = store_.install(part, [this] { return staged_->install(); });
  if (!result || part.last) staged_.reset();
  return result;
}

// Installing files would cost a small shard far more than one write does.
Result<Nothing> IncomingTransfer::install_whole(TransferPart part) {
  auto batch =
      part.snapshot
          ? erasures_before(part)
          : Batch{replication_log::record_of(part.shard, part.replaces, part.version, part.batch)};
  std::ranges::move(part.batch, std::back_inserter(batch));
  return store_.install(part, [&] { return store_.disk().write(batch); });
}

}  // namespace serene
