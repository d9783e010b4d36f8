#pragma once

#include <map>
#include <mutex>

#include "storage/disk.hpp"

namespace serene {

// A disk that lasts as long as the process: for `check`, which must leave no trace, and for tests.
class MemoryDisk : public Disk {
 public:
  std::optional<std::string> get(std::string_view key) const override;
  void scan(std::string_view from, std::string_view to, const Visit& visit) const override;
  std::unique_ptr<Readable> view(std::string_view from, std::string_view to) const override;
  std::unique_ptr<StagedWrite> stage() override;
  Result<Nothing> write(const Batch& batch) override;
  void sync(Synced done) override { done(Nothing{}); }
  std::optional<std::string> blocked_reason() const override { return std::nullopt; }
  void back_up(const std::filesystem::path& folder, Synced done) override;

 private:
  mutable std::recursive_mutex mutex_;  // a visitor may read
  std::map<std::string, std::string, std::less<>> rows_;
};

}  // namespace serene
