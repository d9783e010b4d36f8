#include "storage/store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "storage/entry_rows.hpp"
#include "storage/replication_log.hpp"
#include "util/invariant.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

// The start of an Event.
struct Logged {
  Time at;
  SERENE_FIELDS(at)
};

bool is_in(Shard shard, const Operation& operation) {
  return static_cast<Shard>(operation.key.front()) == shard;
}

Batch identity_batch(const Store::Identity& identity) {
  return {{Operation::Kind::put, key_of(0, Table::identity), encode(identity)}};
}

}  // namespace

Batch erasure_of(Shard shard) {
  auto [from, to] = range_of(shard);
  return {replication_log::trim(shard, std::nullopt),
          {Operation::Kind::erase_range, std::move(from), std::move(to)}};
}

Store::Store(Disk& disk, std::uint64_t id_if_new, Observer observer)
    : disk_{disk}, observer_{std::move(observer)} {
  const auto found = read<Identity>(0, Table::identity, "");
  if (!found) value_or_throw(disk_.write(identity_batch({.id = id_if_new})));
  if (found && found->format > format_version) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("the store has format {}, from a newer version of serenebot; this "
                              "version reads up to format {}",
                              found->format, format_version)};
  }
  // It lacks what that store has shown since, so it must not pass for it.
  if (found && disk_.get(went_back_key())) {
    probe<"a restored store takes a new id">();
    auto renewed = *found;
    renewed.id = id_if_new;
    renewed.restored = true;
    auto batch = identity_batch(renewed);
    batch.push_back({Operation::Kind::erase, went_back_key()});
    value_or_throw(disk_.write(batch));
  }
  clustered_ = found && found->clustered;
  for (const Shard shard : all_shards()) reload_head(shard);
}

void Store::reload_head(Shard shard) {
  slots_[shard].head = read<ShardHead>(shard, Table::head, "").value_or(ShardHead{});
}

Store::Identity Store::identity() const {
  return read<Identity>(0, Table::identity, "").value_or(Identity{});
}

void Store::set_cluster_id(std::uint64_t cluster_id, bool clustered) {
  auto changed = identity();
  changed.cluster_id = cluster_id;
  changed.clustered = clustered;
  changed.restored = false;
  value_or_throw(disk_.write(identity_batch(changed)));
  clustered_ = clustered;
}

void Store::scan(std::string_view prefix, const Disk::Visit& visit, std::string_view after) const {
  const auto from = after < prefix ? std::string{prefix} : std::string{after} + '\0';
  const auto to = end_of(prefix);
  if (from < to) disk_.scan(from, to, visit);
}

ShardHead Store::head(Shard shard) const {
  const std::scoped_lock lock{slots_[shard].mutex};
  return slots_[shard].head;
}

Lineage Store::lineage(Shard shard) const {
  const std::scoped_lock lock{slots_[shard].mutex};
  return replication_log::lineage_of(disk_, shard);
}

Result<Nothing> Store::open(Shard shard, std::uint64_t epoch, std::uint64_t founding) {
  close(shard);
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  if (epoch <= slot.head.version.epoch) {
    return fail(ErrorCode::out_of_reach, "the store has a later epoch of the shard");
  }
  Change change{shard};
  if (clustered_) {
    auto history = replication_log::lineage_of(disk_, shard).own;
    if (history.size() > epochs_remembered) history.erase(history.begin());
    change.put(Table::history, "", history);
  }
  auto head = slot.head;
  head.version.epoch = epoch;
  head.founding = founding;
  return commit(slot, std::move(change), std::move(head)).map([&](bool) {
    slot.open = true;
    event_bytes_ += slot.head.event_bytes;
    return Nothing{};
  });
}

void Store::close(Shard shard) {
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  if (std::exchange(slot.open, false)) event_bytes_ -= slot.head.event_bytes;
}

std::optional<std::uint64_t> Store::open_epoch(Shard shard) const {
  const auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  return slot.open ? std::optional{slot.head.version.epoch} : std::nullopt;
}

Result<bool> Store::write(Change change) {
  auto& slot = slots_[change.shard];
  const std::scoped_lock lock{slot.mutex};
  if (!slot.open) {
    return fail(ErrorCode::out_of_reach,
                fmt::format("shard {} is moving to another node; try again", change.shard));
  }
  if (change.guard && disk_.get(change.guard->key) != change.guard->value) return false;
  if (!change.replicated) return disk_.write(change.batch).map([](Nothing) { return true; });
  return commit(slot, std::move(change), slot.head);
}

Result<bool> Store::commit(Slot& slot, Change change, ShardHead head) {
  ++head.version.sequence;
  invariant(head.version > slot.head.version, "a shard's version only rises");
  invariant(std::ranges::all_of(change.batch, std::bind_front(is_in, change.shard)),
            "a write stays within its shard");
  if (costly_invariants) {
    const auto stored = read<ShardHead>(change.shard, Table::head, "").value_or(ShardHead{});
    invariant(stored.version == slot.head.version, "a shard has one writer");
  }
  head.feeds += change.feeds_added;
  head.prior_bytes += change.prior_bytes_added;
  head.document_bytes += change.document_bytes_added;
  for (const auto& [status, added] : change.failing_added) head.failing[status] += added;
  for (auto& [event, entry_row] : change.events) {
    head.event_bytes += event.size();
    head.last_event_at = std::max(head.last_event_at, decode<Logged>(event).at);
    const Position position{head.version.epoch, ++head.last_event};
    change.batch.push_back(
        {Operation::Kind::put, key_of(change.shard, position), std::move(event)});
    if (!entry_row.empty())
      change.batch.push_back(
          {Operation::Kind::put, std::move(entry_row), entry_rows::reference_to(position)});
  }
  if (change.trim) {
    invariant(change.trim->up_to > head.trimmed_to && change.trim->bytes <= head.event_bytes,
              "an event is trimmed once");
    head.trimmed_to = change.trim->up_to;
    head.event_bytes -= change.trim->bytes;
    for (auto& [event, put] : change.trim->entries) {
      if (disk_.get(put.key) == entry_rows::reference_to(event))
        change.batch.push_back(std::move(put));
    }
  }
  change.put(Table::head, "", head);
  auto& batch = change.batch;
  const bool logged = clustered_;
  if (logged)
    batch.push_back(
        replication_log::record_of(change.shard, slot.head.version, head.version, batch));
  if (auto written = disk_.write(batch); !written) return fail(written.error());
  if (logged) batch.pop_back();

  event_bytes_ += head.event_bytes - slot.head.event_bytes;
  const auto before = std::exchange(slot.head, head).version;
  if (observer_) {
    observer_({change.shard, before, std::move(change.batch)}, std::move(change.scheduled),
              !change.events.empty());
  }
  return true;
}

Result<Nothing> Store::apply_replicated(ShardWrite write) {
  auto& [shard, before, batch] = write;
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  if (slot.open || slot.head.version != before) return Nothing{};
  const auto is_unknown = [](const Operation& each) { return each.kind > Operation::Kind::erase; };
  if (std::ranges::any_of(batch, is_unknown) || batch.empty() ||
      batch.back().key != key_of(shard, Table::head)) {
    return fail(ErrorCode::unavailable, "this node is too old to copy the write");
  }
  auto head = decode<ShardHead>(batch.back().value);
  invariant(head.version > before, "a copy's version only rises");
  batch.push_back(replication_log::record_of(shard, before, head.version, batch));
  auto written = disk_.write(batch);
  if (written) slot.head = std::move(head);
  return written;
}

Result<Nothing> Store::install(const TransferPart& transfer,
                               const std::function<Result<Nothing>()>& write) {
  auto& slot = slots_[transfer.shard];
  const std::scoped_lock lock{slot.mutex};
  const auto version = slot.head.version;
  if (slot.open || transfer.version <= version || transfer.replaces != version) {
    probe<"a transfer no longer fits its copy">();
    return Nothing{};
  }
  auto written = write();
  reload_head(transfer.shard);
  return written;
}

Result<Nothing> Store::discard(Shard shard, Position if_at) {
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  if (slot.open || slot.head.version != if_at) return Nothing{};
  probe<"a spare copy is discarded">();
  auto written = disk_.write(erasure_of(shard));
  reload_head(shard);
  return written;
}

}  // namespace serene
