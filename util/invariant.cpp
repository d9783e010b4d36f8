#include "util/invariant.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>

namespace serene {

// The logger may be off, or be waiting for a lock that this thread holds.
void stop_for_broken_invariant(std::string_view what, std::source_location where) {
  fmt::print(stderr, "invariant_broken what={:?} at={}:{} effect=\"this is a bug; stopping\"\n",
             what, std::filesystem::path{where.file_name()}.filename().string(), where.line());
  std::abort();
}

}  // namespace serene
