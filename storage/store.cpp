#include "storage/store.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace serene {
namespace {

Batch identity_batch(const Store::Identity& identity) {
  return {{Operation::Kind::put, key_of(0, Table::identity), encode(identity)}};
}

Operation erasure_of(Shard shard) {
  auto [from, to] = range_of(shard);
  return {Operation::Kind::erase_range, std::move(from), std::move(to)};
}

}  // namespace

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
  for (const Shard shard : all_shards()) {
    slots_[shard].head = read<ShardHead>(shard, Table::head, "").value_or(ShardHead{});
  }
}

Store::Identity Store::identity() const {
  return read<Identity>(0, Table::identity, "").value_or(Identity{});
}

void Store::set_cluster_id(std::uint64_t cluster_id, bool clustered) {
  auto changed = identity();
  changed.cluster_id = cluster_id;
  changed.clustered = clustered;
  value_or_throw(disk_.write(identity_batch(changed)));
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

Result<Nothing> Store::open(Shard shard, std::uint64_t epoch) {
  close(shard);
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  return commit(slot, Change{shard}, epoch).map([&](bool) {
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

Result<bool> Store::write(Change change) {
  auto& slot = slots_[change.shard];
  const std::scoped_lock lock{slot.mutex};
  if (!slot.open) {
    return fail(ErrorCode::out_of_reach,
                fmt::format("shard {} is moving to another node; try again", change.shard));
  }
  if (change.guard && disk_.get(change.guard->key) != change.guard->value) return false;
  return commit(slot, std::move(change), slot.head.version.epoch);
}

Result<bool> Store::commit(Slot& slot, Change change, std::uint64_t epoch) {
  auto head = slot.head;
  head.version = {epoch, head.version.sequence + 1};
  head.feeds += change.feeds_added;
  for (auto& event : change.events) {
    head.event_bytes += event.size();
    const Position position{epoch, ++head.last_event};
    change.batch.push_back(
        {Operation::Kind::put, key_of(change.shard, position), std::move(event)});
  }
  if (change.trim) {
    head.trimmed_to = change.trim->up_to;
    head.event_bytes -= change.trim->bytes;
  }
  change.put(Table::head, "", head);
  if (auto written = disk_.write(change.batch); !written) return fail(written.error());

  event_bytes_ += head.event_bytes - slot.head.event_bytes;
  const auto before = std::exchange(slot.head, head).version;
  if (observer_) {
    observer_({change.shard, before, std::move(change.batch)}, std::move(change.scheduled),
              !change.events.empty());
  }
  return true;
}

ShardWrite Store::snapshot(Shard shard) const {
  ShardWrite snapshot{.shard = shard, .batch = {erasure_of(shard)}};
  const auto head_key = key_of(shard, Table::head);
  const auto [from, to] = range_of(shard);
  disk_.scan(from, to, [&](std::string_view key, std::string_view value) {
    if (key == head_key) snapshot.before = decode<ShardHead>(value).version;
    snapshot.batch.push_back({Operation::Kind::put, std::string{key}, std::string{value}});
    return true;
  });
  return snapshot;
}

Result<Position> Store::apply_replicated(const ShardWrite& write) {
  auto& slot = slots_[write.shard];
  const std::scoped_lock lock{slot.mutex};
  if (slot.head.version != write.before) return slot.head.version;
  return apply_to_copy(slot, write.shard, write.batch);
}

Result<Position> Store::replace(const ShardWrite& snapshot) {
  auto& slot = slots_[snapshot.shard];
  const std::scoped_lock lock{slot.mutex};
  if (snapshot.before < slot.head.version) return slot.head.version;
  return apply_to_copy(slot, snapshot.shard, snapshot.batch);
}

Result<Position> Store::discard(Shard shard, Position if_at) {
  auto& slot = slots_[shard];
  const std::scoped_lock lock{slot.mutex};
  if (slot.head.version != if_at) return slot.head.version;
  return apply_to_copy(slot, shard, {erasure_of(shard)});
}

Result<Position> Store::apply_to_copy(Slot& slot, Shard shard, const Batch& batch) {
  if (slot.open) return slot.head.version;
  const auto is_unknown = [](const Operation& each) {
    return each.kind > Operation::Kind::erase_range;
  };
  if (std::ranges::any_of(batch, is_unknown)) {
    return fail(ErrorCode::unavailable, "this node is too old to copy the write");
  }
  return disk_.write(batch).map([&](Nothing) {
    // An ordinary write ends with its head, which saves reading it back.
    const bool ends_with_head = !batch.empty() && batch.back().key == key_of(shard, Table::head);
    slot.head = ends_with_head ? decode<ShardHead>(batch.back().value)
                               : read<ShardHead>(shard, Table::head, "").value_or(ShardHead{});
    return slot.head.version;
  });
}

}  // namespace serene
