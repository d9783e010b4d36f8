#pragma once

#include <rocksdb/db.h>

#include <filesystem>
#include <memory>

#include "storage/disk.hpp"

namespace serene {

Result<Nothing> outcome_of(const rocksdb::Status& status);

// RocksDB's two column families as one map. Entries, events and icons are large and written once.
// They have a family of their own, so that the small records which every poll reads and rewrites
// are not compacted along with them.
struct RocksFamilies {
  rocksdb::DB* db = nullptr;
  rocksdb::ColumnFamilyHandle* small = nullptr;
  rocksdb::ColumnFamilyHandle* bulky = nullptr;

  rocksdb::ColumnFamilyHandle* family_of(std::string_view key) const;

  std::optional<std::string> get(const rocksdb::ReadOptions& reading, std::string_view key) const;
  void scan(rocksdb::ReadOptions reading, std::string_view from, std::string_view to,
            const Readable::Visit& visit) const;
  Result<Nothing> write(const Batch& batch) const;

  std::unique_ptr<Readable> view() const;
  // Writes table files in a new folder, and removes that afterwards.
  std::unique_ptr<StagedWrite> stage(const std::filesystem::path& folder) const;
};

}  // namespace serene
