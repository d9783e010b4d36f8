#include "formats/html/text_runs.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "formats/text/byte_set.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::string_view mark = "\U0010FFFD";  // for private use
constexpr std::size_t shortest_run = 16;
// Longer than any value that the parser itself acts on.
constexpr std::size_t shortest_value = 24;

// The parser replaces controls and noncharacters, whose UTF-8 starts with the bytes left out here.
constexpr ByteSet plain_bytes{[](char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return (byte >= ' ' || byte == '\n') && byte != '&' && byte != '<' && byte != '>' &&
         byte != 0x7F && byte != 0xC2 && byte < 0xEF;
}};

// The parser compares the attributes of these with each other.
bool is_formatting(std::string_view name) {
  return is_one_of(name, {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike",
                          "strong", "tt", "u"});
}

}  // namespace

std::string TextRuns::with_marks(std::string_view html) {
  if (contains(html, mark)) return std::string{html};
  std::string marked;
  while (!html.empty()) {
    const auto text = html.substr(0, html.find('<'));
    append_text(marked, text);
    html.remove_prefix(text.size());
    const auto tag = html;
    if (take(html, "<") && (html.starts_with('/') || (!html.empty() && is_letter(html.front()))))
      take_attributes(html);
    append_tag(marked, tag.substr(0, tag.size() - html.size()));
  }
  return marked;
}

// A run leaves out the first word and the last, which may end a reference or a comment.
void TextRuns::append_text(std::string& html, std::string_view text) {
  while (!text.empty()) {
    const auto plain = take_while(text, [](char letter) { return plain_bytes.has(letter); });
    const auto first = plain.find(' ');
    const auto run = first == std::string_view::npos
                         ? ""
                         : trimmed(plain.substr(first, plain.rfind(' ') - first));
    run.size() < shortest_run ? void(html += plain) : append_marked(html, plain, run);
    html += take_while(text, [](char letter) { return !plain_bytes.has(letter); });
  }
}

// A run is the plain start of a value, short of any dash that may begin the end of a comment.
void TextRuns::append_tag(std::string& html, std::string_view tag) {
  constexpr std::string_view opening = "=\"";
  if (tag.size() > shortest_value &&
      !is_formatting(lower_case(tag.substr(1, tag.find_first_of(" \t\n\r\f/", 1) - 1)))) {
    while (contains(tag, opening)) {
      html.append(take_through(tag, opening)).append(opening);
      const auto plain =
          take_while(tag, [](char letter) { return plain_bytes.has(letter) && !is_quote(letter); });
      const auto run = trimmed(plain.substr(0, plain.find_last_not_of("-!") + 1));
      run.size() < shortest_value ? void(html += plain) : append_marked(html, plain, run);
    }
  }
  html += tag;
}

void TextRuns::append_marked(std::string& html, std::string_view text, std::string_view run) {
  html.append(text.begin(), run.begin()).append(mark).append(std::to_string(runs_.size()));
  html.append(run.end(), text.end());
  runs_.emplace_back(run);
}

bool TextRuns::put_back(GumboNode& root) {
  if (runs_.empty()) return true;
  for (std::vector unread{&root}; !unread.empty();) {
    auto& node = *unread.back();
    unread.pop_back();
    if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) {
      if (!put_back(node.v.text.text, "")) return false;
      continue;
    }
    const auto& element = node.v.element;
    for (void* each : std::span{element.attributes.data, element.attributes.length}) {
      auto& attribute = *static_cast<GumboAttribute*>(each);
      const bool is_quoted =
          attribute.original_value.length > 0 && is_quote(*attribute.original_value.data);
      if (is_quoted && !put_back(attribute.value, "\"'")) return false;
    }
    for (void* child : std::span{element.children.data, element.children.length})
      unread.push_back(static_cast<GumboNode*>(child));
  }
  return std::ranges::all_of(runs_, &std::string::empty);
}

// Gives false for a run that was put back before, as when the parser has cloned its element,
// and for one with any of the `endings`, at which the parser would have ended the text.
bool TextRuns::put_back(const char*& text, std::string_view endings) {
  std::string_view rest = text;
  if (!contains(rest, mark)) return true;
  auto& whole = texts_.emplace_back(take_through(rest, mark));
  while (!rest.empty()) {
    const auto index = whole_number(take_while(rest, is_digit)).value_or(runs_.size());
    if (index >= runs_.size() || runs_[index].empty() ||
        runs_[index].find_first_of(endings) != std::string::npos)
      return false;
    whole += std::exchange(runs_[index], {});
    whole += take_through(rest, mark);
  }
  text = whole.c_str();
  return true;
}

}  // namespace serene
