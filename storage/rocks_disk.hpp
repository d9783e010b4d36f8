#pragma once

#include <filesystem>
#include <memory>

#include "storage/disk.hpp"

namespace serene {

// Opens RocksDB in a folder, creating it if need be. Throws Failure if another process has it.
std::unique_ptr<Disk> open_rocks_disk(const std::filesystem::path& folder);

// A view of the folder as it is now, even while a node has it open. Null if it holds no store.
std::unique_ptr<Disk> peek_at_rocks_disk(const std::filesystem::path& folder);

}  // namespace serene
