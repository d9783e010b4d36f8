#include "storage/replication_log.hpp"

#include <algorithm>

#include "storage/keys.hpp"
#include "storage/shard_head.hpp"
#include "util/codec.hpp"

namespace serene::replication_log {
namespace {

struct LoggedWrite {
  Position before;
  std::vector<std::string> keys;
  SERENE_FIELDS(before, keys)
};

}  // namespace

Operation record_of(Shard shard, Position before, Position after, const Batch& batch) {
  LoggedWrite record{before};
  record.keys.reserve(batch.size());
  for (const auto& operation : batch) record.keys.push_back(operation.key);
  return {Operation::Kind::put, log_key(shard, after), encode(record)};
}

Operation trim(Shard shard, std::optional<Position> up_to) {
  const auto table = key_of(shard, Table::log);
  return {Operation::Kind::erase_range, table,
          up_to ? log_key(shard, *up_to) + '\0' : end_of(table)};
}

Position version_of(const Readable& disk, Shard shard) {
  const auto head = disk.get(key_of(shard, Table::head));
  return head ? decode<ShardHead>(*head).version : Position{};
}

Lineage lineage_of(const Readable& disk, Shard shard) {
  const auto history_in = [&](Table table) {
    const auto row = disk.get(key_of(shard, table));
    return row ? decode<History>(*row) : History{};
  };
  const auto row = disk.get(key_of(shard, Table::head));
  if (!row) return {};
  const auto head = decode<ShardHead>(*row);
  Lineage lineage{history_in(Table::history), history_in(Table::carried)};
  lineage.own.push_back({head.version.epoch, head.version.sequence, head.last_event});
  return lineage;
}

std::optional<Keys> changed_since(const Readable& disk, Shard shard, Position version,
                                  std::size_t most_bytes) {
  if (version == version_of(disk, shard)) return Keys{};
  std::optional<Keys> keys;
  std::size_t bytes = 0;
  disk.scan(log_key(shard, version) + '\0', end_of(key_of(shard, Table::log)),
            [&](std::string_view /*key*/, std::string_view value) {
              auto record = decode<LoggedWrite>(value);
              if (!keys && record.before > version) return false;
              if (!keys) keys.emplace();
              for (const auto& key : record.keys)
                bytes += keys->insert(key).second ? key.size() : 0;
              return bytes <= most_bytes;
            });
  return bytes <= most_bytes ? keys : std::nullopt;
}

}  // namespace serene::replication_log
