#include "storage/rocks_tuning.hpp"

#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdio>
#include <limits>

#include "util/text.hpp"

namespace serene {
namespace {

// Debian's RocksDB aborts when the disk has no room for its own log file.
class LogForwarder : public rocksdb::Logger {
 public:
  LogForwarder() : Logger{rocksdb::WARN_LEVEL} {}

  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    std::array<char, 512> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    spdlog::debug("rocksdb message={}", in_quotes(line.data()));
  }

  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace

std::vector<rocksdb::ColumnFamilyDescriptor> rocks_families() {
  rocksdb::BlockBasedTableOptions table;
  // RocksDB 9 would write format 6, which 7.8 takes for damage.
  table.format_version = 5;
  table.block_cache = rocksdb::NewLRUCache(64 << 20, /*num_shard_bits=*/2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // Indexes and filters live in the cache, in parts, so memory does not grow with the store.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;

  rocksdb::ColumnFamilyOptions small;
  small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  small.write_buffer_size = 16 << 20;
  small.compression = rocksdb::kLZ4Compression;
  small.level_compaction_dynamic_level_bytes = true;
  small.memtable_whole_key_filtering = true;
  small.memtable_prefix_bloom_size_ratio = 0.02;

  // Blob files keep the values out of compactions, which then move only keys.
  auto bulky = small;

  bulky.enable_blob_files = true;
  bulky.min_blob_size = 256;
  bulky.blob_compression_type = rocksdb::kLZ4Compression;
  bulky.blob_garbage_collection_force_threshold = 0.5;
  return {{rocksdb::kDefaultColumnFamilyName, small}, {"bulky", bulky}};
}

rocksdb::DBOptions rocks_options() {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  // Writes are short and writers few, so waiting is cheaper than spinning or sharing the work.
  options.enable_write_thread_adaptive_yield = false;
  options.allow_concurrent_memtable_write = false;
  options.max_total_wal_size = 128 << 20;
  // The sync mark shows a loss at the end of the log, and this shows one in its earlier files.
  options.track_and_verify_wals_in_manifest = true;
  // RocksDB 7.8 may report a log as missing after it has begun a new manifest while running.
  options.max_manifest_file_size = std::numeric_limits<std::uint64_t>::max();
  options.max_open_files = 512;
  options.allow_fallocate = false;
  options.info_log = std::make_shared<LogForwarder>();
  options.stats_dump_period_sec = 0;
  return options;
}

void BlobSweeper::review() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_review_) return;
  next_review_ = now + std::chrono::seconds{1};

  std::uint64_t all = 0;
  std::uint64_t garbage = 0;
  db_.GetIntProperty(&family_, rocksdb::DB::Properties::kLiveBlobFileSize, &all);
  db_.GetIntProperty(&family_, rocksdb::DB::Properties::kLiveBlobFileGarbageSize, &garbage);
  const bool worthwhile = 3 * garbage > all;
  if (worthwhile == sweeping_) return;
  const auto* setting = worthwhile ? "true" : "false";
  if (db_.SetOptions(&family_, {{"enable_blob_garbage_collection", setting}}).ok()) {
    sweeping_ = worthwhile;
  }
}

}  // namespace serene
