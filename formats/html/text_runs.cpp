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

// The parser replaces controls and noncharacters, whose UTF-8 starts with the bytes left out here.
constexpr ByteSet plain_bytes{[](char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return (byte >= ' ' || byte == '\n') && byte != '&' && byte != '>' && byte != 0x7F &&
         byte != 0xC2 && byte < 0xEF;
}};

}  // namespace

std::string TextRuns::with_marks(std::string_view html) {
  if (contains(html, mark)) return std::string{html};
  std::string marked;
  while (!html.empty()) {
    const auto text = html.substr(0, html.find('<'));
    append_marked(marked, text);
    html.remove_prefix(text.size());
    const auto tag = html;
    if (take(html, "<") && (html.starts_with('/') || (!html.empty() && is_letter(html.front()))))
      take_attributes(html);
    marked += tag.substr(0, tag.size() - html.size());
  }
  return marked;
}

// A run leaves out the first word and the last, which may end a reference or a comment.
void TextRuns::append_marked(std::string& html, std::string_view text) {
  while (!text.empty()) {
    const auto plain = take_while(text, [](char letter) { return plain_bytes.has(letter); });
    const auto first = plain.find(' ');
    const auto run = first == std::string_view::npos
                         ? ""
                         : trimmed(plain.substr(first, plain.rfind(' ') - first));
    if (run.size() < shortest_run) {
      html += plain;
    } else {
      html.append(plain.begin(), run.begin()).append(mark).append(std::to_string(runs_.size()));
      html.append(run.end(), plain.end());
      runs_.emplace_back(run);
    }
    html += take_while(text, [](char letter) { return !plain_bytes.has(letter); });
  }
}

bool TextRuns::put_back(GumboNode& root) {
  if (runs_.empty()) return true;
  for (std::vector unread{&root}; !unread.empty();) {
    auto& node = *unread.back();
    unread.pop_back();
    if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) {
      put_back(node.v.text.text);
      continue;
    }
    for (void* child : std::span{node.v.element.children.data, node.v.element.children.length})
      unread.push_back(static_cast<GumboNode*>(child));
  }
  return std::ranges::all_of(runs_, &std::string::empty);
}

void TextRuns::put_back(const char*& text) {
  std::string_view rest = text;
  if (!contains(rest, mark)) return;
  auto& whole = texts_.emplace_back(take_through(rest, mark));
  while (!rest.empty()) {
    const auto index = whole_number(take_while(rest, is_digit)).value_or(runs_.size());
    if (index < runs_.size()) whole += std::exchange(runs_[index], {});
    whole += take_through(rest, mark);
  }
  text = whole.c_str();
}

}  // namespace serene
