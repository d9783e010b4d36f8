#include "formats/text/cleanup.hpp"

#include "formats/text/byte_set.hpp"
#include "formats/text/charset.hpp"
#include "formats/text/references.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {

std::string with_intended_punctuation(std::string_view text) {
  std::string result;
  while (contains(text, "\xC2")) {
    result += take_through(text, "\xC2");
    if (text.empty()) break;
    result += referenced_character(static_cast<unsigned char>(text.front()));
    text.remove_prefix(1);
  }
  return result.append(text);
}

std::string on_one_line(std::string_view text) {
  static constexpr ByteSet spaces{[](char letter) { return is_space(letter); }};
  static constexpr ByteSet dropped{
      [](char letter) { return is_forbidden_control(letter) && !is_space(letter); }};
  std::string line(text.size(), ' ');
  char* const start = line.data();
  std::size_t length = 0;
  bool after_space = true;
  for (const char letter : text) {
    if (dropped.has(letter)) continue;
    const bool space = spaces.has(letter);
    // Where words end cannot be predicted, so a repeated space is written and then overwritten.
    start[length] = space ? ' ' : letter;
    length += static_cast<std::size_t>(!space) | static_cast<std::size_t>(!after_space);
    after_space = space;
  }
  line.resize(after_space && length > 0 ? length - 1 : length);
  return line;
}

std::string_view without_padding(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trimmed(text);
    for (const std::string_view padding : {"\u00A0", "\u200B", "\u3000", "\uFEFF", "\x1A"}) {
      take(text, padding);
      if (text.ends_with(padding)) text.remove_suffix(padding.size());
    }
  }
  return text;
}

bool looks_like_html(std::string_view text) {
  for (take_through(text, "<"); !text.empty(); take_through(text, "<")) {
    const bool is_end_tag = take(text, "/");
    const auto name = lower_case(take_while(text, is_letter));
    if (is_end_tag ? !name.empty() : name == "br" || (name == "p" && take(text, ">"))) return true;
    if (name == "img" && take(text, " ") && contains(text.substr(0, text.find('<')), "src="))
      return true;
  }
  return false;
}

std::string without_marked_sections(std::string_view html) {
  std::string result;
  while (!html.empty()) {
    result += take_through(html, "<![");
    if (take(html, "CDATA[")) {
      result += take_through(html, "]]>");
    } else {
      take_through(html, "]");
      take(html, ">");
    }
  }
  return result;
}

std::string with_references_read(std::string_view text) {
  std::string result;
  while (contains(text, "&")) {
    result += take_through(text, "&");
    result += take_reference(text);
  }
  return result.append(text);
}

}  // namespace serene
