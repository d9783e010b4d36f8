#include "storage/mounts.hpp"

#include <fstream>
#include <sstream>

namespace serene {
namespace {

namespace fs = std::filesystem;

struct Mount {
  std::string id;
  std::string root;  // the folder of its file system that it shows
  std::string point;
  std::string type;
};

// As mountinfo spells a path.
std::string escaped(const std::string& path) {
  std::ostringstream text;
  for (const char letter : path) {
    if (std::string_view{" \t\n\\"}.find(letter) == std::string_view::npos) {
      text << letter;
    } else {
      text << (letter == '\\' ? "\\" : "\\0") << std::oct << int{letter};
    }
  }
  return text.str();
}

Mount mount_of(const fs::path& path) {
  std::error_code ignored;
  const auto wanted = escaped(fs::weakly_canonical(fs::absolute(path), ignored) / "");
  Mount found;
  std::ifstream mounts{"/proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream words{line};
    Mount mount;
    std::string skipped;
    words >> mount.id >> skipped >> skipped >> mount.root >> mount.point;
    while (words >> skipped && skipped != "-") {
    }
    words >> mount.type;
    if (wanted.starts_with((fs::path{mount.point} / "").string()) &&
        mount.point.size() >= found.point.size()) {
      found = std::move(mount);
    }
  }
  return found;
}

}  // namespace

std::optional<std::string> why_copy_would_vanish(const fs::path& store, const fs::path& folder) {
  const auto mount = mount_of(folder);
  if (mount.id == mount_of(store).id) return std::nullopt;
  if (mount.root.find("/systemd-private-") != std::string::npos)
    return mount.point + " is private to this service, and is emptied when it stops";
  if (mount.type == "tmpfs" || mount.type == "ramfs" || mount.type == "devtmpfs")
    return mount.point + " is in memory, and is emptied when the machine stops";
  return std::nullopt;
}

}  // namespace serene
