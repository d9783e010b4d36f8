#include "formats/text/markup.hpp"

#include "formats/text/byte_set.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr ByteSet needing_no_escape{[](char letter) {
  return letter != '&' && letter != '<' && letter != '>' && letter != '"' &&
         !is_forbidden_control(letter);
}};

}  // namespace

void append_escaped(std::string& markup, std::string_view text) {
  while (true) {
    markup += take_while(text, [](char letter) { return needing_no_escape.has(letter); });
    if (text.empty()) return;
    if (text.front() == '&') markup += "&amp;";
    if (text.front() == '<') markup += "&lt;";
    if (text.front() == '>') markup += "&gt;";
    if (text.front() == '"') markup += "&quot;";
    text.remove_prefix(1);
  }
}

void append_attribute(std::string& markup, std::string_view name, std::string_view value) {
  markup.append(" ").append(name).append("=\"");
  append_escaped(markup, value);
  markup += '"';
}

std::size_t take_attributes(std::string_view& rest) {
  const auto is_plain = [](char letter) {
    return !is_space(letter) && letter != '>' && letter != '=';
  };
  std::size_t count = 0;
  for (; !rest.empty() && !rest.starts_with('>'); ++count) {
    take_while(rest, is_space);
    take_while(rest, is_plain);
    if (!take(rest, "=")) continue;
    take_while(rest, is_space);
    if (take(rest, "\"")) {
      take_through(rest, "\"");
    } else if (take(rest, "'")) {
      take_through(rest, "'");
    }
  }
  return count;
}

bool is_void_element(std::string_view name) {
  return is_one_of(name, {"br", "img", "hr", "source", "track", "wbr", "col"});
}

}  // namespace serene
