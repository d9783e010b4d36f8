#include "formats/html/html_tree.hpp"

#include <unordered_map>

#include "formats/text/cleanup.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/references.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// The parser's time grows with the square of these two. The count of open elements is an estimate,
// so it is allowed well past the depth limit.
constexpr std::size_t most_open_elements = 2000;
constexpr std::size_t most_attributes = 1000;
constexpr std::size_t memory_allowance = 100'000'000;

// Whether a run of these start tags, with no end tags, nests.
bool can_nest(std::string_view name) {
  return !is_one_of(name, {"p",      "a",    "br",   "img",  "li",    "td",     "tr",    "th",
                           "dd",     "dt",   "hr",   "wbr",  "col",   "source", "track", "input",
                           "option", "meta", "link", "area", "embed", "param"});
}

std::string_view affordable_start(std::string_view html) {
  if (html.size() < 2 * most_attributes) return html;
  std::unordered_map<std::string, std::size_t> open;
  std::size_t depth = 0;
  for (auto rest = html; contains(rest, "<");) {
    take_through(rest, "<");
    const auto before = html.substr(0, html.size() - rest.size() - 1);
    const bool is_end_tag = take(rest, "/");
    if (rest.empty() || !is_letter(rest.front())) continue;
    const auto name = lower_case(take_while(
        rest, [](char letter) { return !is_space(letter) && letter != '>' && letter != '/'; }));
    if (take_attributes(rest) > most_attributes) return before;
    const bool closes_itself =
        html[html.size() - rest.size() - 1] == '/' && open["svg"] + open["math"] > 0;
    if (closes_itself || !can_nest(name)) continue;
    if (auto& count = open[name]; !is_end_tag) {
      ++count;
      if (++depth > most_open_elements) return before;
    } else if (count > 0) {
      --count;
      --depth;
    }
  }
  return html;
}

// Gumbo 0.10.1 aborts on some <select> elements and CDATA sections within SVG or MathML. <canvas>
// is hidden likewise, and a section in lower case is a comment, as any is in HTML itself.
void avoid_aborts(std::string& html) {
  const auto lower = lower_case(html);
  if (!contains(lower, "<svg") && !contains(lower, "<math")) return;
  for (const std::string_view tag : {"<select", "</select"}) {
    for (auto at = lower.find(tag); at != std::string::npos; at = lower.find(tag, at + 1)) {
      html.replace(at + tag.find('s'), 6, "canvas");
    }
  }
  constexpr std::string_view section = "<![CDATA[";
  for (auto at = html.find(section); at != std::string::npos; at = html.find(section, at + 1)) {
    html.replace(at, section.size(), "<![cdata[");
  }
}

// Gumbo would make U+FFFD of a stray control, and of each half of an emoji written as two
// references. It lets a reference's number overflow, and then writes bytes that are not UTF-8.
std::string as_meant(std::string written) {
  // These go first, since what lies either side of one may join into a reference.
  std::erase_if(written,
                [](char letter) { return letter != '\f' && is_forbidden_control(letter); });
  std::string html;
  html.reserve(written.size());
  std::string_view rest = written;
  while (true) {
    if (!contains(rest, "&")) return with_intended_punctuation(html.append(rest));
    html += take_through(rest, "&");
    auto after = rest;
    if (const auto character = rest.starts_with('#') ? take_reference(after) : "";
        character.size() > 1) {
      html += character;
      rest = after;
    } else {
      html += '&';
    }
  }
}

}  // namespace

HtmlNode::HtmlNode(const GumboNode& node) : node_{&node} {
  if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) return;
  name_ = gumbo_normalized_tagname(element().tag);
  if (!name_.empty()) return;
  std::string_view tag{element().original_tag.data, element().original_tag.length};
  tag.remove_prefix(std::min(tag.size(), tag.starts_with("</>") ? tag.rfind('<') + 1 : 1));
  name_ = lower_case(tag.substr(0, tag.find_first_of(" \t\n\r\f/>")));
  if (name_.empty()) name_ = "unknown";
}

std::string_view HtmlNode::text() const {
  return is_element() || node_->type == GUMBO_NODE_COMMENT ? "" : node_->v.text.text;
}

std::string_view HtmlNode::attribute(std::string_view attribute_name) const {
  const auto* found = find(attribute_name);
  return found == nullptr ? "" : found->value;
}

const GumboAttribute* HtmlNode::find(std::string_view attribute_name) const {
  for (const void* each : std::span{element().attributes.data, element().attributes.length}) {
    const auto* attribute = static_cast<const GumboAttribute*>(each);
    if (attribute->name == attribute_name) return attribute;
  }
  return nullptr;
}

HtmlTree::HtmlTree(std::string_view html) {
  const auto meant = as_meant(without_marked_sections(html));
  build(runs_.with_marks(meant));
  if (!runs_.put_back(*root_)) build(meant);
}

void HtmlTree::build(std::string_view html) {
  constexpr std::string_view opening = "<!doctype html><body>";
  source_.assign(opening).append(affordable_start(html));
  avoid_aborts(source_);
  for (root_ = nullptr; root_ == nullptr;) {
    arena_.release();
    try {
      parse();
    } catch (const OverBudget&) {
      source_.resize(std::max(opening.size(), source_.rfind('<', source_.size() / 2)));
    }
  }
}

void HtmlTree::parse() {
  bytes_left_ = memory_allowance + 4 * source_.size();
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  options.userdata = this;
  options.deallocator = [](void* /*tree*/, void* /*memory*/) {};
  options.allocator = [](void* tree, std::size_t bytes) {
    auto& self = *static_cast<HtmlTree*>(tree);
    if (bytes >= self.bytes_left_) throw OverBudget{};
    self.bytes_left_ -= bytes;
    return self.arena_.allocate(std::max<std::size_t>(bytes, 1), alignof(void*));
  };
  root_ = gumbo_parse_with_options(&options, source_.data(), source_.size())->root;
}

}  // namespace serene
