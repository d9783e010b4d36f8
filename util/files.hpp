#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

// At most the first `most_bytes`. "-" is standard input. Fails with bad_file.
Result<std::string> read_start(const std::filesystem::path& file, std::size_t most_bytes);

// The same, but a longer file fails with too_large.
Result<std::string> read_file(const std::filesystem::path& file, std::size_t most_bytes);

// Throws Failure (bad_file).
void write_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace serene
