#include "net/signing/secret_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>

#include "util/error.hpp"

namespace serene {
namespace {

constexpr std::size_t most_secret_bytes = 1'000'000;

[[noreturn]] void cannot(std::string_view verb, const std::filesystem::path& path,
                         const std::string& cause = system_message()) {
  throw Failure{ErrorCode::bad_config, fmt::format("cannot {} {}: {}", verb, path.string(), cause)};
}

Descriptor open_private_folder(const std::filesystem::path& dir) {
  std::error_code error;
  std::filesystem::create_directories(dir, error);
  if (error) cannot("create", dir, error.message());
  // A folder that is already in use keeps the permissions that its owner gave it.
  if (std::filesystem::is_empty(dir, error)) {
    std::filesystem::permissions(dir, std::filesystem::perms::owner_all, error);
  }
  Descriptor folder{open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder.valid()) cannot("open", dir);
  return folder;
}

}  // namespace

std::optional<std::string> read_secret(const std::filesystem::path& file) {
  const Descriptor input{open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!input.valid() && errno == ENOENT) return std::nullopt;
  if (!input.valid()) cannot("read", file);
  std::string content;
  std::array<char, 4096> buffer{};
  while (const auto count = read(input.get(), buffer.data(), buffer.size())) {
    if (count < 0) cannot("read", file);
    content.append(buffer.data(), count);
    if (content.size() > most_secret_bytes) cannot("read", file, "it is larger than 1 MB");
  }
  return content;
}

LockedFolder::LockedFolder(const std::filesystem::path& dir) : folder_{open_private_folder(dir)} {
  while (flock(folder_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) cannot("lock", dir);
  }
}

void LockedFolder::write(const std::filesystem::path& file, std::string_view content,
                         mode_t mode) const {
  const auto draft = file.string() + ".new";
  unlink(draft.c_str());
  const Descriptor output{open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
  if (!output.valid()) cannot("write", file);
  while (!content.empty()) {
    const auto count = ::write(output.get(), content.data(), content.size());
    if (count < 0) cannot("write", file);
    content.remove_prefix(count);
  }
  if (fsync(output.get()) != 0 || std::rename(draft.c_str(), file.c_str()) != 0 ||
      fsync(folder_.get()) != 0) {
    cannot("write", file);
  }
}

}  // namespace serene
