#include "actors/replication/copy_pages.hpp"

#include "storage/instruction_rows.hpp"
#include "storage/replication_log.hpp"

namespace serene {
namespace {

// A shard may have tens of thousands of instructions, and mostly none of them has changed.
CopyCursor start_after(const Store& store, Shard shard, const std::optional<EpochEnd>& common,
                       std::size_t most_key_bytes) {
  if (!common) return {""};
  const auto keys =
      replication_log::changed_since(store.disk(), shard, common->version(), most_key_bytes);
  CopyCursor cursor{.events_after = {common->epoch, common->last_event}};
  if (!keys || std::ranges::any_of(*keys, instruction_rows::concerns))
    cursor.instructions_after = "";
  return cursor;
}

// Gives where to go on, if any are left.
std::optional<CopyCursor> add_events(const Store& store, Shard shard, Position after,
                                     std::size_t bytes, CopyPage& page) {
  std::size_t size = 0;
  store.scan(
      key_of(shard, Table::event),
      [&](std::string_view key, std::string_view event) {
        page.events.emplace(after = position_in(key), event);
        size += event.size();
        return size < bytes;
      },
      key_of(shard, after));
  store.scan(key_of(shard, Table::consumer), [&](std::string_view key, std::string_view offset) {
    page.offsets.emplace(name_in(key), offset);
    return true;
  });
  return size < bytes ? std::nullopt : std::optional{CopyCursor{.events_after = after}};
}

}  // namespace

Result<CopyPage> read_copy(const Store& store, const ReadCopy& request,
                           const ReplicationLimits& limits) {
  const auto& [shard, version, owners, given] = request;
  auto lineage = store.lineage(shard);
  const auto common = owners.last_covered(lineage.own);
  auto cursor = given ? *given : start_after(store, shard, common, limits.key_bytes);
  CopyPage page{.related = common.has_value()};
  if (cursor.instructions_after) {
    cursor.instructions_after = instruction_rows::read_some(
        store, shard, *cursor.instructions_after, limits.message_bytes, page.instructions);
    page.next = std::move(cursor);
  } else {
    page.next = add_events(store, shard, cursor.events_after, limits.message_bytes, page);
  }
  // A copy never goes back, so it was at this version throughout if it is still.
  if (store.open_epoch(shard) || lineage.version() != version ||
      store.head(shard).version != version) {
    return fail(ErrorCode::out_of_reach, "the copy is changing");
  }
  if (!page.next) page.lineage = std::move(lineage);
  return page;
}

}  // namespace serene
