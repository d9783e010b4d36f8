#include "formats/html/has_markup.hpp"

#include <gumbo.h>

#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

bool is_known_element(std::string_view name) {
  return !name.empty() &&
         (gumbo_tagn_enum(name.data(), static_cast<unsigned>(name.size())) != GUMBO_TAG_UNKNOWN ||
          is_one_of(name, {"picture", "dialog", "search"}));
}

// `rest` follows a `<`. "a<b and c=2>d" does not start with an attribute's value, so is no tag.
bool starts_tag(std::string_view rest) {
  if (take(rest, "/")) return !rest.empty() && is_letter(rest.front());
  const auto start = lower_case(rest.substr(0, 8));
  for (const auto* declaration : {"!--", "![", "!doctype", "?xml"}) {
    if (start.starts_with(declaration)) return true;
  }
  const auto name = lower_case(
      take_while(rest, [](char letter) { return is_letter(letter) || is_digit(letter); }));
  if (!is_known_element(name)) return false;
  const bool has_attributes = !take_while(rest, is_space).empty();
  if (rest.starts_with('>') || rest.starts_with("/>")) return true;
  const auto attributes = rest.substr(0, rest.find_first_of("<>"));
  if (!has_attributes) return false;
  if (contains(attributes, "=\"") || contains(attributes, "='")) return true;
  const auto first = attributes.substr(0, attributes.find(' '));
  return rest.substr(attributes.size()).starts_with('>') &&
         (is_void_element(name) || contains(first, "="));
}

}  // namespace

bool has_markup(std::string_view text) {
  for (take_through(text, "<"); !text.empty(); take_through(text, "<")) {
    if (starts_tag(text)) return true;
  }
  return false;
}

}  // namespace serene
