#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace serene {

// Undoes one HTTP content coding. libcurl is not asked to, because it fails on a coding that it
// does not know, such as "UTF-8", where browsers take the body as it comes.
class Decompressor {
 public:
  enum class State : std::uint8_t {
    going,
    whole,  // it may end here, or go on
    ended,
    corrupt,
  };

  struct Step {
    State state = State::going;
    std::size_t written = 0;
  };

  // Null unless the coding, in lower case, is gzip, x-gzip, deflate, br or zstd.
  static std::unique_ptr<Decompressor> of(std::string_view coding);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Takes from the front of `input`. If it fills `output`, more may follow without more input.
  virtual Step step(std::string_view& input, std::span<char> output) = 0;
};

}  // namespace serene
