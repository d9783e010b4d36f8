#include "messages/text.hpp"

#include <fmt/format.h>
#include <unicode/utf8.h>
#include <xxhash.h>

#include <algorithm>

namespace serene {
namespace {

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Neither a stray byte, which is negative, nor a control, a line break or a change of direction.
bool is_harmless(UChar32 code) {
  const auto within = [code](UChar32 first, UChar32 last) { return code >= first && code <= last; };
  return code >= ' ' && !within(0x7F, 0x9F) && !within(0x2028, 0x202E) && !within(0x2066, 0x2069);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string printable(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const auto start = at;
    UChar32 code = 0;
    U8_NEXT(bytes, at, text.size(), code);
    const auto character = text.substr(start, at - start);
    if (is_harmless(code)) {
      result += character;
    } else {
      const auto quoted = fmt::format("{:?}", std::string{character});
      result.append(quoted, 1, quoted.size() - 2);
    }
  }
  return result;
}

std::uint64_t stable_hash(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace serene
