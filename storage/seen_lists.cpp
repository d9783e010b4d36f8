#include "storage/seen_lists.hpp"

#include <zstd.h>

#include "util/handles.hpp"

namespace serene::seen_lists {
namespace {

// An encoded list starts with its length, which is never zero. An empty patch changes nothing.
constexpr char patch_mark = '\0';
constexpr std::size_t shortest_patched = 2'000;
// Far beyond what the entries of any one document take.
constexpr std::size_t longest_list = 1'000'000'000;

// Each new entry lengthens the patch by about 64 bytes, and all of it is written every time. The
// patches since the last base have cost as much as a new base once this holds.
bool calls_for_new_base(std::size_t patch, std::size_t list) {
  constexpr std::size_t bytes_per_entry = 64;
  return patch * patch > 2 * bytes_per_entry * list;
}

// A Zstandard frame, with the base as its dictionary and a checksum of the list.
std::string patch_between(std::string_view base, std::string_view list) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context{ZSTD_createCCtx()};
  if (!context) throw std::bad_alloc{};
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_refPrefix(context.get(), base.data(), base.size());
  std::string patch(ZSTD_compressBound(list.size()), '\0');
  const auto size =
      ZSTD_compress2(context.get(), patch.data(), patch.size(), list.data(), list.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc{};
  patch.resize(size);
  return patch;
}

// Nothing if the patch is for another base.
std::optional<std::string> patched(std::string base, std::string_view patch) {
  if (patch.empty()) return base;
  thread_local const Owned<ZSTD_DCtx, ZSTD_freeDCtx> context{ZSTD_createDCtx()};
  if (!context) throw std::bad_alloc{};
  const auto size = ZSTD_getFrameContentSize(patch.data(), patch.size());
  if (size > longest_list) return std::nullopt;
  std::string list(size, '\0');
  ZSTD_DCtx_refPrefix(context.get(), base.data(), base.size());
  if (ZSTD_decompressDCtx(context.get(), list.data(), list.size(), patch.data(), patch.size()) !=
      size)
    return std::nullopt;
  return list;
}

}  // namespace

std::string read(const Readable& disk, Shard shard, std::string_view feed_url) {
  const auto key = key_of(shard, Table::seen, feed_url);
  auto row = disk.get(key);
  while (row && row->starts_with(patch_mark)) {
    if (auto base = disk.get(key_of(shard, Table::seen_base, feed_url))) {
      if (auto list = patched(std::move(*base), row->substr(1))) return std::move(*list);
    }
    // The base may have been replaced since the row was read.
    auto later = disk.get(key);
    if (later == row)
      throw Failure{ErrorCode::unavailable, "a stored list of seen entries is damaged"};
    row = std::move(later);
  }
  return std::move(row).value_or("");
}

void write(Change& change, const Readable& disk, std::string_view feed_url, std::string list) {
  auto key = key_of(change.shard, Table::seen, feed_url);
  std::string row{patch_mark};
  if (list.size() < shortest_patched) {
    row = std::move(list);
  } else {
    auto base_key = key_of(change.shard, Table::seen_base, feed_url);
    const auto base = disk.get(base_key);
    const auto patch = !base || base == list ? "" : patch_between(*base, list);
    if (base && !calls_for_new_base(patch.size(), list.size())) {
      row += patch;
    } else {
      change.batch.push_back({Operation::Kind::put, std::move(base_key), std::move(list)});
    }
  }
  if (disk.get(key) != row)
    change.batch.push_back({Operation::Kind::put, std::move(key), std::move(row)});
}

}  // namespace serene::seen_lists
