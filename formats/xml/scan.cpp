#include "formats/xml/scan.hpp"

#include "formats/text/scan.hpp"

namespace serene {
namespace {

// Publishers leave quotes in values unescaped. One ends the value only if the tag can go on there.
bool tag_can_continue(std::string_view rest) {
  take_while(rest, is_space);
  if (rest.starts_with('>') || rest.starts_with("/>") || rest.starts_with("/ >")) return true;
  if (take(rest, ",")) take_while(rest, is_space);
  if (take_name(rest).empty()) return false;
  take_while(rest, is_space);
  return rest.starts_with('=') || rest.starts_with('>') || rest.starts_with("/>");
}

// A value that lacks its closing quote must not swallow the entries that follow.
bool starts_with_boundary(std::string_view rest) {
  const auto boundaries = {"</description>", "</content", "</item>",
                           "</entry>",       "<outline",  "</body>"};
  return std::ranges::any_of(boundaries, [rest](const char* tag) { return rest.starts_with(tag); });
}

}  // namespace

std::string_view take_name(std::string_view& rest) {
  if (rest.empty() || (!is_letter(rest.front()) && rest.front() != '_')) return {};
  return take_while(rest, [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("_-.:", {&letter, 1});
  });
}

std::string_view take_attribute_value(std::string_view& rest) {
  if (rest.empty() || !is_quote(rest.front())) {
    return take_while(rest, [](char letter) { return !is_space(letter) && letter != '>'; });
  }
  const char quote = rest.front();
  bool in_inner_tag = false;  // as in title="see <a href="x">this</a>"
  bool in_inner_value = false;
  std::size_t end = 1;
  for (; end < rest.size(); ++end) {
    if (rest[end] == '<' && starts_with_boundary(rest.substr(end))) break;
    if (rest[end] == '<' || rest[end] == '>') in_inner_tag = rest[end] == '<';
    if (rest[end] != quote) continue;
    if (in_inner_value || (in_inner_tag && rest[end - 1] == '=')) {
      in_inner_value = !in_inner_value;
    } else if (tag_can_continue(rest.substr(end + 1))) {
      break;
    }
  }
  const auto value = rest.substr(1, end - 1);
  rest.remove_prefix(end);
  take(rest, {&quote, 1});
  return value;
}

// Publishers wrap a script that has a CDATA section of its own in another, and escape nothing.
std::string take_cdata(std::string_view& rest, std::string_view element) {
  std::string text;
  while (true) {
    const auto section = take_through(rest, "]]>");
    text += section;
    auto after = rest;
    take_while(after, is_space);
    const bool ends = take(after, "<![CDATA[") || (take(after, "</") && take(after, element));
    if (ends || !contains(section, "<![CDATA[")) return text;
    text += "]]>";
  }
}

}  // namespace serene
