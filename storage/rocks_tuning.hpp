#pragma once

#include <rocksdb/db.h>

#include <chrono>
#include <vector>

namespace serene {

rocksdb::DBOptions rocks_options();

// First the family of the small records, then that of the bulky ones.
std::vector<rocksdb::ColumnFamilyDescriptor> rocks_families();

// RocksDB's collector moves the oldest quarter of the blobs at each compaction, garbage or not,
// which makes filling a store quadratic. This lets it run only while there is much to gain.
class BlobSweeper {
 public:
  BlobSweeper(rocksdb::DB& db, rocksdb::ColumnFamilyHandle& family) : db_{db}, family_{family} {}

  // Cheap enough to call at every sync.
  void review();

 private:
  rocksdb::DB& db_;
  rocksdb::ColumnFamilyHandle& family_;
  std::chrono::steady_clock::time_point next_review_;
  bool sweeping_ = false;
};

}  // namespace serene
