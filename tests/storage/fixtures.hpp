#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <string>

#include "storage/memory_disk.hpp"
#include "storage/store.hpp"

namespace serene {

using Rows = std::map<std::string, std::string>;

class ScratchFolder {
 public:
  ScratchFolder() {
    auto name = (std::filesystem::temp_directory_path() / "serenebot-storage-XXXXXX").string();
    if (::mkdtemp(name.data()) == nullptr) throw Failure{ErrorCode::unavailable, "no " + name};
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Lets a write come between two reads.
class InterruptedDisk : public MemoryDisk {
 public:
  std::optional<std::string> get(std::string_view key) const override {
    auto value = MemoryDisk::get(key);
    if (const auto step = std::exchange(after_next_get, {})) step();
    return value;
  }

  mutable std::function<void()> after_next_get;
};

inline Rows rows_of(const Readable& disk, const KeyRange& range = {"", "\xFF\xFF\xFF"}) {
  Rows rows;
  disk.scan(range.from, range.to, [&rows](std::string_view key, std::string_view value) {
    EXPECT_TRUE(rows.empty() || rows.rbegin()->first < key) << "keys come in order";
    rows.emplace(key, value);
    return true;
  });
  return rows;
}

// Starts a step that calls back, and waits for it.
inline Result<Nothing> awaited(const std::function<void(Disk::Synced)>& step) {
  const auto outcome = std::make_shared<std::promise<Result<Nothing>>>();
  step([outcome](Result<Nothing> result) { outcome->set_value(std::move(result)); });
  return outcome->get_future().get();
}

inline std::string failure_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "no failure";
}

}  // namespace serene
