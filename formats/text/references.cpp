#include "formats/text/references.hpp"

#include <unicode/utf16.h>

#include <optional>

#include "formats/text/charset.hpp"
#include "formats/text/scan.hpp"

namespace serene {
namespace {

struct Entity {
  const char* spelling;  // with its semicolon, and for the oldest names also without
  const char* text;
};

// Sorted by spelling.
constexpr Entity entities[] = {
#include "html_entities.inc"
};

std::string_view entity_spelled(std::string_view spelling) {
  const auto spelling_of = [](const Entity& entity) { return std::string_view{entity.spelling}; };
  const auto* found = std::ranges::lower_bound(entities, spelling, {}, spelling_of);
  return found != std::end(entities) && found->spelling == spelling ? found->text : "";
}

bool is_hex_digit(char letter) {
  return contains("0123456789abcdefABCDEF", {&letter, 1});
}

std::optional<char32_t> take_character_code(std::string_view& rest) {
  if (!take(rest, "#")) return std::nullopt;
  const bool hex = take(rest, "x") || take(rest, "X");
  const auto digits = take_while(rest, hex ? is_hex_digit : is_digit);
  if (digits.empty()) return std::nullopt;
  take(rest, ";");
  const auto code = whole_number(digits, hex ? 16 : 10);
  const bool exists = code && *code <= 0x10FFFF && *code != 0xFFFE && *code != 0xFFFF;
  return exists ? static_cast<char32_t>(*code) : U'\uFFFD';
}

// Programs that think in UTF-16 write an emoji as two references, "&#55357;&#56832;".
char32_t with_low_surrogate(char32_t code, std::string_view& rest) {
  auto after = rest;
  if (!U16_IS_LEAD(code) || !take(after, "&")) return code;
  const auto low = take_character_code(after);
  if (!low || !U16_IS_TRAIL(*low)) return code;
  rest = after;
  return U16_GET_SUPPLEMENTARY(code, *low);
}

}  // namespace

std::string_view html_entity(std::string_view name) {
  return entity_spelled(std::string{name} + ';');
}

std::string take_reference(std::string_view& rest) {
  auto after = rest;
  if (const auto code = take_character_code(after)) {
    rest = after;
    return referenced_character(with_low_surrogate(*code, rest));
  }
  after = rest;
  take_while(after, [](char letter) { return is_letter(letter) || is_digit(letter); });
  // "&copy 2026" lacks its semicolon, but "?a=1&copy=2" is no reference.
  if (!take(after, ";") && !after.starts_with(' ') && !after.starts_with('&')) return "&";
  const auto text = entity_spelled(rest.substr(0, rest.size() - after.size()));
  if (text.empty()) return "&";
  rest = after;
  return std::string{text};
}

}  // namespace serene
