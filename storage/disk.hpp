#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/shard.hpp"

namespace serene {

// An ordered map of bytes, safe to use from any thread. A write is visible at once and survives a
// power cut once it is synced. A cut loses only the latest writes, and none in part.
class Disk {
 public:
  // Returns false to end the scan.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;
  using Synced = std::function<void(Result<Nothing>)>;

  virtual ~Disk() = default;

  // Reads throw Failure if the disk cannot be read.
  virtual std::optional<std::string> get(std::string_view key) const = 0;

  // Visits the keys in [from, to) as they all stood at one moment.
  virtual void scan(std::string_view from, std::string_view to, const Visit& visit) const = 0;

  // Does not wait for a sync. One follows shortly, whether or not anyone asks.
  virtual Result<Nothing> write(const Batch& batch) = 0;

  // Calls back, on any thread, once all that was written before is synced.
  virtual void sync(Synced done) = 0;

  // Why no new work should start, such as a disk that is nearly full.
  virtual std::optional<std::string> blocked_reason() const = 0;

  // Copies everything, as of one moment, to a folder that does not exist yet. Calls back as sync.
  virtual void back_up(const std::filesystem::path& folder, Synced done) = 0;
};

// Where a node keeps its store, within its data folder.
inline std::filesystem::path store_folder(const std::filesystem::path& data) {
  return data / "store";
}

}  // namespace serene
