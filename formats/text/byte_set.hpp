#pragma once

#include <array>
#include <string>

namespace serene {

// A test of a byte by one look-up, for the loops that see all of a feed's text.
class ByteSet {
 public:
  explicit constexpr ByteSet(bool (*is_member)(char)) {
    for (std::size_t byte = 0; byte < members_.size(); ++byte)
      members_[byte] = is_member(static_cast<char>(byte));
  }

  constexpr bool has(char letter) const { return members_[static_cast<unsigned char>(letter)]; }

  // Erases all other bytes. Where they stand cannot be predicted, so this takes no branch on it.
  void filter(std::string& text) const {
    char* const start = text.data();
    std::size_t length = 0;
    for (const char letter : text) {
      start[length] = letter;
      length += static_cast<std::size_t>(has(letter));
    }
    text.resize(length);
  }

 private:
  std::array<bool, 256> members_{};
};

}  // namespace serene
