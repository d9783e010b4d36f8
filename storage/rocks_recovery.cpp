#include "storage/rocks_recovery.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "storage/keys.hpp"
#include "storage/rocks_tuning.hpp"
#include "util/codec.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;
using rocksdb::WALRecoveryMode;

constexpr auto mark_name = "SYNCED";
constexpr auto backup_name = "BACKUP";
constexpr auto salvage_name = "SALVAGE";
// Says, from outside the log, that the store has a mark. It sorts after all that is ever scanned.
constexpr auto has_mark_key = "\xFF\xFF\xFF has a mark";

std::optional<SyncMark> read_mark(const fs::path& folder) {
  const auto mark = read_file(folder / mark_name, 4096).and_then([](const std::string& bytes) {
    return attempt([&] { return decode<SyncMark>(bytes); });
  });
  if (!mark || (mark->sequence == 0 && mark->log_name.empty())) return std::nullopt;
  return *mark;
}

bool should_have_mark(rocksdb::DB& db) {
  std::string value;
  return db.Get({}, has_mark_key, &value).ok();
}

rocksdb::DBOptions options_for(WALRecoveryMode mode) {
  auto options = rocks_options();
  options.wal_recovery_mode = mode;
  return options;
}

// Reads the store without changing it. With no mark, only an incomplete last record counts as torn.
rocksdb::Status look_for_damage(const fs::path& folder, const std::optional<SyncMark>& mark) {
  const auto mode =
      mark ? WALRecoveryMode::kPointInTimeRecovery : WALRecoveryMode::kTolerateCorruptedTailRecords;
  rocksdb::DB* opened = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  auto status =
      rocksdb::DB::OpenForReadOnly(options_for(mode), folder, rocks_families(), &families, &opened);
  // A new store cannot be read yet.
  if (!status.ok()) return mark || status.IsCorruption() ? status : rocksdb::Status::OK();
  const std::unique_ptr<rocksdb::DB> trial{opened};
  for (auto* family : families) delete family;
  if (!mark && should_have_mark(*trial)) {
    return rocksdb::Status::Corruption(
        fmt::format("the file {}, which tells whether the write-ahead log is whole, is missing or "
                    "unreadable",
                    mark_name));
  }
  if (mark && trial->GetLatestSequenceNumber() < mark->sequence)
    return rocksdb::Status::Corruption("the write-ahead log lacks writes that had been synced");
  return status;
}

rocksdb::Status with_advice(const rocksdb::Status& status, const fs::path& folder) {
  if (!status.IsCorruption()) return status;
  return rocksdb::Status::Corruption(fmt::format(
      "{}. In a cluster, move the data folder away, and the node will copy from the others. "
      "Otherwise restore a backup or, to give up the writes that the log has lost, create the "
      "file {} and start again",
      status.getState(), (folder / salvage_name).string()));
}

void report_salvage(const rocksdb::DB& db, const std::optional<SyncMark>& mark) {
  const auto reached = db.GetLatestSequenceNumber();
  spdlog::error(
      "store_lost_writes keys={} effect=\"the latest subscriptions, pauses and "
      "acknowledgements may need to be made again\"",
      mark && reached < mark->sequence ? std::to_string(mark->sequence - reached) : "unknown");
}

}  // namespace

SyncMark current_mark(rocksdb::DB& db) {
  SyncMark mark{db.GetLatestSequenceNumber()};
  if (std::unique_ptr<rocksdb::LogFile> log; db.GetCurrentWalFile(&log).ok()) {
    mark.log_name = log->PathName();
    mark.log_bytes = log->SizeFileBytes();
  }
  return mark;
}

SyncMarkFile::SyncMarkFile(const fs::path& folder)
    : file_{::open((folder / mark_name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)} {}

bool SyncMarkFile::save(const SyncMark& synced) const {
  const auto bytes = encode(synced);
  return ::pwrite(file_.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes);
}

bool save_lasting_mark(const fs::path& folder, const SyncMark& synced) {
  const auto sync = [](const fs::path& path) {
    return ::fsync(Descriptor{::open(path.c_str(), O_RDONLY | O_CLOEXEC)}.get()) == 0;
  };
  return SyncMarkFile{folder}.save(synced) && sync(folder / mark_name) && sync(folder);
}

bool mark_as_backup(const fs::path& folder) {
  return Descriptor{::open((folder / backup_name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)}
      .valid();
}

rocksdb::Status recover_and_open(const fs::path& folder,
                                 std::vector<rocksdb::ColumnFamilyHandle*>& families,
                                 rocksdb::DB*& db) {
  const auto mark = read_mark(folder);
  std::error_code ignored;
  const bool salvaging = fs::exists(folder / salvage_name, ignored);
  auto status = salvaging ? rocksdb::Status::OK() : look_for_damage(folder, mark);
  if (!status.ok()) return with_advice(status, folder);

  auto options = options_for(WALRecoveryMode::kPointInTimeRecovery);
  options.create_if_missing = !mark;
  if (salvaging) options.track_and_verify_wals_in_manifest = false;
  status = rocksdb::DB::Open(options, folder, rocks_families(), &families, &db);
  if (!status.ok()) return with_advice(status, folder);
  if (salvaging) report_salvage(*db, mark);
  if (salvaging || fs::exists(folder / backup_name, ignored)) {
    rocksdb::WriteOptions synced;
    synced.sync = true;
    if (db->Put(synced, went_back_key(), "").ok()) fs::remove(folder / backup_name, ignored);
  }
  // If any of this fails, so will the next write, and that is reported.
  if (save_lasting_mark(folder, current_mark(*db)) && !should_have_mark(*db) &&
      db->Put({}, has_mark_key, "").ok()) {
    std::ignore = db->Flush({});
  }
  fs::remove(folder / salvage_name, ignored);
  return status;
}

}  // namespace serene
