#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <random>
#include <stdexcept>
#include <string>

#include "formats/text/scan.hpp"
#include "tests/fuzz/targets.hpp"

namespace serene::fuzz {
namespace {

const Target& chosen_target() {
  const char* name = std::getenv("FUZZ_TARGET");
  const auto* found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
  if (found == targets.end()) throw std::invalid_argument{"FUZZ_TARGET must name a target"};
  return *found;
}

// libFuzzer's own limit is on elapsed time, of which a busy machine gives it only a part.
void stop_after_cpu_time() {
  static const char* const seconds = std::getenv("FUZZ_SECONDS");
  static const auto limit = seconds == nullptr ? 0 : std::stol(seconds) * CLOCKS_PER_SEC;
  if (limit > 0 && std::clock() > limit) std::raise(SIGUSR1);
}

// Adds one to each number of up to nine digits.
std::string counted_on(std::string_view text) {
  std::string next;
  while (!text.empty()) {
    next += take_while(text, [](char letter) { return !is_digit(letter); });
    const auto digits = take_while(text, is_digit);
    next += digits.empty() || digits.size() > 9 ? std::string{digits}
                                                : std::to_string(whole_number(digits).value() + 1);
  }
  return next;
}

// Repeats a stretch of the input up to a random size, counting its numbers on each time. Deep
// nesting, long lists and chains of references are beyond libFuzzer's own small steps.
std::string with_repeats(std::string_view input, std::size_t most_bytes, std::minstd_rand& random) {
  const auto from = std::min(input.find('<', random() % input.size()), input.size() - 1);
  const auto to = std::min(input.find('>', from + random() % 100), input.size() - 1) + 1;
  const auto wanted = random() % most_bytes;
  std::string result{input.substr(0, to)};
  const auto rest = input.substr(to);
  auto stretch = counted_on(input.substr(from, to - from));
  for (; result.size() + stretch.size() + rest.size() < wanted; stretch = counted_on(stretch))
    result += stretch;
  return result.append(rest);
}

}  // namespace
}  // namespace serene::fuzz

// An exception that escapes ends the run, and libFuzzer saves the input.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = serene::fuzz::chosen_target();
  target.run({reinterpret_cast<const char*>(data), size});
  serene::fuzz::stop_after_cpu_time();
  return 0;
}

// Weak, because this file is also built into the tests, which have no libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size,
                                                      std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  // Large inputs are slow, so they are rare.
  constexpr unsigned one_in = 1000;
  constexpr std::size_t usual_size = 4096;
  std::minstd_rand random{seed};
  if (size == 0 || random() % one_in != 0)
    return LLVMFuzzerMutate(data, size, std::min(std::max(size, usual_size), most));
  const auto grown =
      serene::fuzz::with_repeats({reinterpret_cast<const char*>(data), size}, most, random);
  std::ranges::copy(grown, data);
  return grown.size();
}
