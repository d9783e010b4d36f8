#include "storage/rocks_recovery.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "base/codec.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "storage/rocks_tuning.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;
using rocksdb::WALRecoveryMode;

constexpr auto mark_name = "SYNCED";
constexpr auto salvage_name = "SALVAGE";

SyncMark read_mark(const fs::path& folder) {
  return read_file(folder / mark_name, 4096)
      .and_then(
          [](const std::string& bytes) { return attempt([&] { return decode<SyncMark>(bytes); }); })
      .value_or(SyncMark{});
}

rocksdb::DBOptions options_for(WALRecoveryMode mode) {
  auto options = rocks_options();
  options.wal_recovery_mode = mode;
  return options;
}

// With no mark, or a log that has become shorter than its mark, only an incomplete last record
// counts as torn.
bool is_only_torn(const fs::path& folder, const SyncMark& mark) {
  std::error_code missing;
  const auto log_bytes = fs::file_size(folder.string() + mark.log_name, missing);
  const bool marked = !missing && log_bytes >= mark.log_bytes;
  const auto mode = marked ? WALRecoveryMode::kPointInTimeRecovery
                           : WALRecoveryMode::kTolerateCorruptedTailRecords;
  rocksdb::DB* opened = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  if (!rocksdb::DB::OpenForReadOnly(options_for(mode), folder, rocks_families(), &families, &opened)
           .ok()) {
    return false;
  }
  const std::unique_ptr<rocksdb::DB> trial{opened};
  for (auto* family : families) delete family;
  return !marked || trial->GetLatestSequenceNumber() >= mark.sequence;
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

void SyncMarkFile::save(const SyncMark& synced) const {
  const auto bytes = encode(synced);
  std::ignore = ::pwrite(file_.get(), bytes.data(), bytes.size(), 0);
}

rocksdb::Status recover_and_open(const fs::path& folder,
                                 std::vector<rocksdb::ColumnFamilyHandle*>& families,
                                 rocksdb::DB*& db) {
  const auto open = [&](WALRecoveryMode mode) {
    return rocksdb::DB::Open(options_for(mode), folder, rocks_families(), &families, &db);
  };
  const auto mark = read_mark(folder);
  std::error_code ignored;
  auto status = open(WALRecoveryMode::kAbsoluteConsistency);
  if (status.IsCorruption() &&
      (fs::exists(folder / salvage_name, ignored) || is_only_torn(folder, mark))) {
    spdlog::info("store_log_cut cause={}", in_quotes(status.ToString()));
    status = open(WALRecoveryMode::kPointInTimeRecovery);
  }
  if (status.IsCorruption()) {
    return rocksdb::Status::Corruption(fmt::format(
        "{}. In a cluster, empty the data folder, and the node will copy from the others. "
        "Otherwise restore a backup or, to give up the writes after a damaged place in the log, "
        "create the file {} and start again",
        status.getState(), (folder / salvage_name).string()));
  }
  if (!status.ok()) return status;
  fs::remove(folder / salvage_name, ignored);
  if (const auto reached = db->GetLatestSequenceNumber(); reached < mark.sequence) {
    spdlog::error(
        "store_lost_writes keys={} effect=\"the latest subscriptions, pauses and "
        "acknowledgements may need to be made again\"",
        mark.sequence - reached);
  }
  SyncMarkFile{folder}.save(current_mark(*db));
  return status;
}

}  // namespace serene
