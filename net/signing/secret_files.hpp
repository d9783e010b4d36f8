#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "util/handles.hpp"

// Files of the secrets folder. Every fault is a Failure (bad_config) that names the file.
namespace serene {

// Nothing if the file does not exist.
std::optional<std::string> read_secret(const std::filesystem::path& file);

// Holds the folder against other writers, in any process, and creates it if need be.
class LockedFolder {
 public:
  static constexpr mode_t owner_only = 0600;
  static constexpr mode_t readable_by_all = 0644;

  explicit LockedFolder(const std::filesystem::path& dir);

  // After a crash the file has either its old content or the new.
  void write(const std::filesystem::path& file, std::string_view content, mode_t mode) const;

 private:
  Descriptor folder_;
};

}  // namespace serene
