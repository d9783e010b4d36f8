#include "formats/markup.hpp"

#include "formats/scan.hpp"

namespace serene {
namespace {

bool needs_no_escape(char letter) {
  return letter != '&' && letter != '<' && letter != '>' && letter != '"' &&
         !is_forbidden_control(letter);
}

}  // namespace

void append_escaped(std::string& markup, std::string_view text) {
  while (true) {
    markup += take_while(text, [](char letter) { return needs_no_escape(letter); });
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

bool is_void_element(std::string_view name) {
  return is_one_of(name, {"br", "img", "hr", "source", "track", "wbr", "col"});
}

}  // namespace serene
