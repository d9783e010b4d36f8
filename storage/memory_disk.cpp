#include "storage/memory_disk.hpp"

namespace serene {
namespace {

class StagedInMemory : public StagedWrite {
 public:
  explicit StagedInMemory(Disk& disk) : disk_{disk} {}

  Result<Nothing> add(const Batch& batch) override {
    all_.insert(all_.end(), batch.begin(), batch.end());
    return Nothing{};
  }

  Result<Nothing> install() override { return disk_.write(all_); }

 private:
  Disk& disk_;
  Batch all_;
};

}  // namespace

std::optional<std::string> MemoryDisk::get(std::string_view key) const {
  const std::scoped_lock lock{mutex_};
  const auto row = rows_.find(key);
  return row == rows_.end() ? std::nullopt : std::optional{row->second};
}

void MemoryDisk::scan(std::string_view from, std::string_view to, const Visit& visit) const {
  const std::scoped_lock lock{mutex_};
  for (auto row = rows_.lower_bound(from); row != rows_.end() && row->first < to; ++row) {
    if (!visit(row->first, row->second)) return;
  }
}

std::unique_ptr<Readable> MemoryDisk::view(std::string_view from, std::string_view to) const {
  const std::scoped_lock lock{mutex_};
  auto copy = std::make_unique<MemoryDisk>();
  copy->rows_.insert(rows_.lower_bound(from), rows_.lower_bound(to));
  return copy;
}

std::unique_ptr<StagedWrite> MemoryDisk::stage() {
  return std::make_unique<StagedInMemory>(*this);
}

Result<Nothing> MemoryDisk::write(const Batch& batch) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [kind, key, value] : batch) {
    switch (kind) {
      case Operation::Kind::put:
        rows_[key] = value;
        break;
      case Operation::Kind::erase:
        rows_.erase(key);
        break;
      case Operation::Kind::erase_range:
        rows_.erase(rows_.lower_bound(key), rows_.lower_bound(value));
        break;
    }
  }
  return Nothing{};
}

void MemoryDisk::back_up(const std::filesystem::path& /*folder*/, Synced done) {
  done(fail(ErrorCode::unavailable, "a store in memory cannot be backed up"));
}

}  // namespace serene
