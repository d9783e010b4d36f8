#include "storage/rocks_disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "storage/mounts.hpp"
#include "storage/rocks_families.hpp"
#include "storage/rocks_recovery.hpp"
#include "storage/rocks_tuning.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

// How long a write that nobody waits for may stay unsynced, so that many share one sync.
constexpr auto sync_delay = 50ms;
// Work pauses below this much free space, which leaves room for what is under way and to compact.
constexpr std::uintmax_t space_reserve = 128'000'000;

constexpr auto staging_folder = "staging";

using Families = std::vector<rocksdb::ColumnFamilyHandle*>;

// Taken before RocksDB's own lock, whose refusal looks like any other I/O error.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)} {
    if (descriptor_ < 0 || ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
    ::close(descriptor_);
    throw Failure{ErrorCode::unavailable,
                  fmt::format("the store in {} is locked by another process", folder.string())};
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { ::close(descriptor_); }

 private:
  int descriptor_;
};

class RocksDisk : public Disk {
 public:
  RocksDisk(rocksdb::DB* db, const Families& opened, std::unique_ptr<FolderLock> lock)
      : lock_{std::move(lock)},
        db_{db},
        small_{opened.at(0)},
        bulky_{opened.at(1)},
        mark_file_{lock_ ? std::optional<SyncMarkFile>{db->GetName()} : std::nullopt},
        syncer_{[this](const auto& stop) { keep_synced(stop); }} {}

  // A clean stop leaves nothing that rests on the write-ahead log alone.
  ~RocksDisk() override {
    syncer_ = {};
    if (!lock_ || blocked_reason()) return;
    const auto flushed = outcome_of(db_->Flush({}, {small_.get(), bulky_.get()}));
    if (!flushed) spdlog::error("store_failed error={}", in_quotes(flushed.error().message));
  }

  std::optional<std::string> get(std::string_view key) const override {
    return families_.get({}, key);
  }

  void scan(std::string_view from, std::string_view to, const Visit& visit) const override {
    families_.scan({}, from, to, visit);
  }

  std::unique_ptr<Readable> view(std::string_view /*from*/,
                                 std::string_view /*to*/) const override {
    return families_.view();
  }

  std::unique_ptr<StagedWrite> stage() override {
    return families_.stage(fs::path{db_->GetName()} / staging_folder / std::to_string(++staged_));
  }

  Result<Nothing> write(const Batch& batch) override {
    // The write is counted first, so that whoever reads it and then asks for a sync gets a real
    // one.
    ++writes_begun_;
    auto result = families_.write(batch);
    const std::scoped_lock lock{mutex_};
    if (!result) note_failure(result.error());
    if (writes_ended_++ == writes_synced_ || !waiting_.empty()) wake_.notify_one();
    return result;
  }

  void sync(Synced done) override {
    std::unique_lock lock{mutex_};
    if (writes_begun_ == writes_synced_ && !failure_) {
      lock.unlock();
      done(Nothing{});
      return;
    }
    waiting_.push_back(std::move(done));
    wake_.notify_one();
  }

  std::optional<std::string> blocked_reason() const override {
    const std::scoped_lock lock{mutex_};
    if (!short_of_space_) return failure_;
    return fmt::format("less than {} MB is free on the disk of {}", space_reserve / 1'000'000,
                       db_->GetName());
  }

  void back_up(const fs::path& folder, Synced done) override {
    const std::scoped_lock lock{backup_mutex_};
    backup_ = std::jthread{[this, folder, done = std::move(done)] { done(checkpoint(folder)); }};
  }

 private:
  Result<Nothing> checkpoint(const fs::path& folder) {
    const auto refusal = [&](const std::string& reason) {
      return fail(ErrorCode::unavailable,
                  fmt::format("cannot back up to {}: {}", folder.string(), reason));
    };
    if (const auto reason = why_copy_would_vanish(db_->GetName(), folder)) return refusal(*reason);
    std::error_code error;
    fs::create_directories(folder.parent_path(), error);
    if (error || fs::exists(folder, error)) return refusal(error ? error.message() : "it exists");
    const auto mark = current_mark(*db_);
    rocksdb::Checkpoint* created = nullptr;
    auto result = outcome_of(rocksdb::Checkpoint::Create(db_.get(), &created));
    const std::unique_ptr<rocksdb::Checkpoint> checkpoint{created};
    if (result) result = outcome_of(checkpoint->CreateCheckpoint(folder));
    // A disk that knows no permissions still takes a backup.
    if (result) fs::permissions(folder, fs::perms::owner_all, error);
    if (result && (!mark_as_backup(folder) || !save_lasting_mark(folder, mark)))
      return refusal(system_message());
    return result;
  }

  void note_failure(const Error& error) {
    if (!failure_) spdlog::error("store_failed error={}", in_quotes(error.message));
    failure_ = error.message;
  }

  void look_at_free_space() {
    std::error_code error;
    const auto space = fs::space(db_->GetName(), error);
    short_of_space_ = !error && space.available < space_reserve;
  }

  // Debian's RocksDB aborts if SyncWAL meets a log that a write has just failed on. A synced write
  // is safe, but holds up all others, so it is kept for when writes are likely to fail.
  rocksdb::Status sync_log(bool recovering) {
    look_at_free_space();
    if (!recovering && !short_of_space_) return db_->SyncWAL();
    rocksdb::WriteOptions synced;
    synced.sync = true;
    rocksdb::WriteBatch nothing;
    return db_->Write(synced, &nothing);
  }

  void keep_synced(const std::stop_token& stop) {
    const auto asked = [this] { return !waiting_.empty(); };
    const auto written = [&] { return asked() || writes_ended_ != writes_synced_; };
    while (!stop.stop_requested()) {
      look_at_free_space();
      blob_sweeper_.review();
      std::unique_lock lock{mutex_};
      if (!wake_.wait_for(lock, stop, 2s, written) && !failure_) continue;
      wake_.wait_for(lock, stop, sync_delay, asked);
      const auto covered = writes_ended_;
      const auto served = std::exchange(waiting_, {});
      const bool recovering = failure_.has_value();
      lock.unlock();

      const auto mark = current_mark(*db_);
      auto result = recovering ? outcome_of(db_->Resume()) : Nothing{};
      if (result) result = outcome_of(sync_log(recovering));
      if (result && mark_file_) mark_file_->save(mark);

      lock.lock();
      writes_synced_ = covered;
      if (!result) note_failure(result.error());
      if (result && recovering) failure_.reset();
      lock.unlock();
      for (const auto& done : served) done(result);
    }
  }

  std::unique_ptr<FolderLock> lock_;  // null when read-only
  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> small_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> bulky_;
  RocksFamilies families_{db_.get(), small_.get(), bulky_.get()};
  std::optional<SyncMarkFile> mark_file_;  // none when read-only
  BlobSweeper blob_sweeper_{*db_, *bulky_};

  std::atomic<std::uint64_t> writes_begun_ = 0;
  std::atomic<std::uint64_t> staged_ = 0;
  std::atomic<bool> short_of_space_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;    // wakes the syncer
  std::vector<Synced> waiting_;         // guarded by mutex_
  std::uint64_t writes_ended_ = 0;      // guarded by mutex_
  std::uint64_t writes_synced_ = 0;     // guarded by mutex_
  std::optional<std::string> failure_;  // guarded by mutex_; the last error, until a recovery

  std::mutex backup_mutex_;
  std::jthread backup_;  // guarded by backup_mutex_
  std::jthread syncer_;
};

void require_opened(const std::string& problem, const fs::path& folder) {
  if (problem.empty()) return;
  throw Failure{ErrorCode::unavailable,
                fmt::format("cannot open the store in {}: {}", folder.string(), problem)};
}

}  // namespace

std::unique_ptr<Disk> open_rocks_disk(const fs::path& folder) {
  std::error_code error;
  // Private feeds' entries are not for the machine's other users.
  std::error_code ignored;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, ignored);
  require_opened(error ? error.message() : "", folder);
  auto lock = std::make_unique<FolderLock>(folder);
  fs::remove_all(folder / staging_folder, error);
  rocksdb::DB* db = nullptr;
  Families opened;
  const auto status = recover_and_open(folder, opened, db);
  require_opened(status.ok() ? "" : status.ToString(), folder);
  return std::make_unique<RocksDisk>(db, opened, std::move(lock));
}

std::unique_ptr<Disk> peek_at_rocks_disk(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder / "CURRENT", error)) {
    require_opened(error ? error.message() : "", folder);
    return nullptr;
  }
  rocksdb::DB* db = nullptr;
  Families opened;
  auto options = rocks_options();
  // A running node may delete a log between the reading of the manifest and that of the folder.
  options.track_and_verify_wals_in_manifest = false;
  const auto status = rocksdb::DB::OpenForReadOnly(options, folder, rocks_families(), &opened, &db);
  require_opened(status.ok() ? "" : status.ToString(), folder);
  return std::make_unique<RocksDisk>(db, opened, nullptr);
}

}  // namespace serene
