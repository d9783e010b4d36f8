#pragma once

#include <rocksdb/db.h>

#include <cstdint>
#include <filesystem>
#include <vector>

#include "util/fields.hpp"
#include "util/handles.hpp"

// A crash may tear the end of RocksDB's write-ahead log, which costs only unsynced writes. RocksDB
// would treat a log that is damaged, cut short or missing in the same way, and drop what it cannot
// read. A mark of how far the log was synced tells the two apart.
namespace serene {

struct SyncMark {
  std::uint64_t sequence = 0;
  std::string log_name;
  std::uint64_t log_bytes = 0;
  SERENE_FIELDS(sequence, log_name, log_bytes)
};

// All that has been written so far.
SyncMark current_mark(rocksdb::DB& db);

// The file is never synced, so after a power cut it may be behind the log, but is never ahead.
class SyncMarkFile {
 public:
  explicit SyncMarkFile(const std::filesystem::path& folder);

  bool save(const SyncMark& synced) const;

 private:
  Descriptor file_;
};

// Saves a mark that outlasts a power cut. Gives false, and sets errno, if it cannot.
bool save_lasting_mark(const std::filesystem::path& folder, const SyncMark& synced);

// Has the store in this folder say, when it is first opened, that it is a backup.
bool mark_as_backup(const std::filesystem::path& folder);

// Opens the database for writing. Unless its log has all that was synced, it changes nothing, and
// the status says what to do.
rocksdb::Status recover_and_open(const std::filesystem::path& folder,
                                 std::vector<rocksdb::ColumnFamilyHandle*>& families,
                                 rocksdb::DB*& db);

}  // namespace serene
