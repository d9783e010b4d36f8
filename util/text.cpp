#include "util/text.hpp"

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

// Not fmt's "{:?}": version 9 passes some stray bytes through, and aborts on others.
std::string escaped(UChar32 code, std::string_view bytes) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code > 0xFF) return fmt::format("\\u{:04x}", code);
  if (code >= 0) return fmt::format("\\x{:02x}", code);
  std::string text;
  for (const char byte : bytes) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string upper_case(std::string_view text) {
  std::string raised{text};
  for (char& letter : raised) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return raised;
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
    U8_NEXT(bytes, at, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
    const auto character = text.substr(start, at - start);
    result += is_harmless(code) ? std::string{character} : escaped(code, character);
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::string protected_text;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') protected_text += '\\';
    protected_text += byte;
  }
  return '"' + printable(protected_text) + '"';
}

std::uint64_t stable_hash(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace serene
