#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/shard.hpp"
#include "util/error.hpp"

namespace serene {

// An ordered map of bytes. Its reads throw Failure if the disk cannot be read.
class Readable {
 public:
  // Returns false to end the scan.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~Readable() = default;

  virtual std::optional<std::string> get(std::string_view key) const = 0;

  // Visits the keys in [from, to) as they all stood at one moment.
  virtual void scan(std::string_view from, std::string_view to, const Visit& visit) const = 0;
};

// One write that is too large for memory. Nothing of it shows until it is installed.
class StagedWrite {
 public:
  virtual ~StagedWrite() = default;

  // Ranges come before all keys, and keys come once each and in order.
  virtual Result<Nothing> add(const Batch& batch) = 0;
  virtual Result<Nothing> install() = 0;
};

// Safe to use from any thread. A write is visible at once and survives a power cut once it is
// synced. A cut loses only the latest writes, and none in part.
class Disk : public Readable {
 public:
  using Synced = std::function<void(Result<Nothing>)>;

  // The keys in [from, to) as they stand now, whatever is written later. What these two give must
  // not outlive the disk.
  virtual std::unique_ptr<Readable> view(std::string_view from, std::string_view to) const = 0;
  virtual std::unique_ptr<StagedWrite> stage() = 0;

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
