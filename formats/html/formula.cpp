#include "formats/html/formula.hpp"

#include <algorithm>
#include <vector>

#include "formats/html/style.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A parser reads the content of these as HTML, so they get text only.
bool is_token(std::string_view name) {
  return is_one_of(name, {"mi", "mn", "mo", "ms", "mtext"});
}

bool is_layout(std::string_view name) {
  return is_one_of(name,
                   {"math",    "maction",  "merror",      "mfrac",      "mmultiscripts", "mover",
                    "mpadded", "mphantom", "mprescripts", "mroot",      "mrow",          "mspace",
                    "msqrt",   "mstyle",   "msub",        "msubsup",    "msup",          "mtable",
                    "mtd",     "mtr",      "munder",      "munderover", "semantics"});
}

std::string grouped(const std::string& text) {
  const bool is_number =
      std::ranges::all_of(text, [](char letter) { return is_digit(letter) || letter == '.'; });
  const auto starts_character = [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
  };
  return is_number || std::ranges::count_if(text, starts_character) == 1 ? text : "(" + text + ")";
}

std::string as_text(std::string_view name, const std::vector<std::string>& parts) {
  if (parts.size() == 2) {
    if (name == "mfrac") return grouped(parts[0]) + "/" + grouped(parts[1]);
    if (name == "msup") return grouped(parts[0]) + "^" + grouped(parts[1]);
    if (is_one_of(name, {"msub", "munder"})) return parts[0] + "_" + grouped(parts[1]);
    if (name == "mroot") return grouped(parts[0]) + "^(1/" + grouped(parts[1]) + ")";
  }
  if (parts.size() == 3 && is_one_of(name, {"msubsup", "munderover"})) {
    return parts[0] + "_" + grouped(parts[1]) + "^" + grouped(parts[2]);
  }
  std::string text;
  for (const auto& part : parts) text += name == "mtr" ? part + " " : part;
  if (name == "msqrt") return "√" + grouped(text);
  return name == "mphantom" ? "" : text;
}

void append_words(std::string& text, const HtmlNode& node, std::size_t depth) {
  text += node.text();
  if (!node.is_element() || is_hidden(node) || depth > HtmlTree::depth_limit) return;
  for (const auto& child : node.children()) append_words(text, child, depth + 1);
}

}  // namespace

std::string append_formula(std::string& html, const HtmlNode& math, std::size_t depth) {
  // Browsers lay out any other element as a row.
  const std::string name = is_token(math.name()) || is_layout(math.name()) ? math.name() : "mrow";
  html.append("<").append(name);
  for (const auto* attribute :
       {"display", "displaystyle", "scriptlevel", "mathvariant", "linethickness", "form", "fence",
        "separator", "stretchy", "symmetric", "largeop", "movablelimits", "accent", "accentunder",
        "columnspan", "rowspan", "width"}) {
    if (math.has(attribute)) append_attribute(html, attribute, math.attribute(attribute));
  }
  html += '>';
  std::vector<std::string> parts;
  for (const auto& child : math.children()) {
    if (child.is_mathml() && !is_token(name)) {
      if (!is_hidden(child) && depth < HtmlTree::depth_limit)
        parts.push_back(append_formula(html, child, depth + 1));
    } else if (is_token(name) || !trimmed(child.text()).empty()) {
      append_words(parts.emplace_back(), child, depth + 1);
      append_escaped(html, parts.back());
    }
  }
  html.append("</").append(name).append(">");
  return as_text(name, parts);
}

bool has_formula_twice(const HtmlNode& element) {
  const auto is_formula = [](const HtmlNode& node) {
    return node.name() == "math" && !is_hidden(node);
  };
  std::size_t drawn = 0;
  std::size_t formulas = 0;
  for (const auto& child : element.children()) {
    if (!child.is_element()) {
      if (!trimmed(child.text()).empty()) return false;
    } else if (child.attribute("aria-hidden") == "true") {
      ++drawn;
    } else if (is_formula(child) || (child.children().size() <= 3 && !is_hidden(child) &&
                                     std::ranges::any_of(child.children(), is_formula))) {
      ++formulas;
    } else {
      return false;
    }
  }
  return drawn == 1 && formulas == 1;
}

}  // namespace serene
