#include "util/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <iostream>

namespace serene {
namespace {

Error cannot(std::string_view action, const std::filesystem::path& file) {
  return {ErrorCode::bad_file,
          fmt::format("cannot {} {}: {}", action, file.string(), std::strerror(errno))};
}

}  // namespace

Result<std::string> read_start(const std::filesystem::path& file, std::size_t most_bytes) {
  std::ifstream opened;
  if (file != "-") opened.open(file, std::ios::binary);
  std::istream& input = file == "-" ? std::cin : opened;
  std::string bytes;
  std::array<char, 65536> block{};
  while (input && bytes.size() < most_bytes) {
    const auto wanted = std::min(block.size(), most_bytes - bytes.size());
    input.read(block.data(), static_cast<std::streamsize>(wanted));
    bytes.append(block.data(), input.gcount());
  }
  if (input.fail() && !input.eof()) return fail(cannot("read", file));
  return bytes;
}

Result<std::string> read_file(const std::filesystem::path& file, std::size_t most_bytes) {
  auto bytes = read_start(file, most_bytes + 1);
  if (bytes && bytes->size() > most_bytes) {
    return fail(ErrorCode::too_large, fmt::format("{} is larger than the limit of {} MB",
                                                  file.string(), most_bytes / 1'000'000));
  }
  return bytes;
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
  std::ofstream output{file, std::ios::binary};
  if (!(output << bytes << std::flush)) throw Failure{cannot("write", file)};
}

}  // namespace serene
