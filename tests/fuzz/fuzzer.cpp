#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "tests/fuzz/targets.hpp"

namespace serene::fuzz {
namespace {

const Target& chosen_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  const auto* found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
  if (found == targets.end()) throw std::invalid_argument{"FUZZ_TARGET must name a target"};
  return *found;
}

}  // namespace
}  // namespace serene::fuzz

// An exception that escapes ends the run, and libFuzzer saves the input.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = serene::fuzz::chosen_target();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
