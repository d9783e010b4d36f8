#include "formats/content/tidy_html.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/references.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

// Within these, none of HtmlTree's own limits can be reached.
constexpr std::size_t longest_text = 200'000;
constexpr std::size_t deepest = 64;
constexpr std::size_t most_attributes = 64;

// What the standard makes an element's start tag depend on.
enum class Kind : std::uint8_t { phrase, formatting, block, heading, item };

struct Known {
  GumboTag tag = GUMBO_TAG_UNKNOWN;
  Kind kind = Kind::phrase;
  bool is_void = false;
};

const Known* known_element(std::string_view name) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Known> elements;
    const auto add = [&elements](Kind kind, std::string_view names, bool is_void = false) {
      while (!names.empty()) {
        const auto each = take_through(names, " ");
        elements[each] = {gumbo_tag_enum(std::string{each}.c_str()), kind, is_void};
      }
    };
    add(Kind::phrase, "abbr cite del ins kbd mark q span sub sup time");
    add(Kind::phrase, "br img", true);
    add(Kind::formatting, "a b code em font i s small strong u");
    add(Kind::block,
        "article aside blockquote div figcaption figure footer header ol p pre section ul");
    add(Kind::block, "hr", true);
    add(Kind::heading, "h1 h2 h3 h4 h5 h6");
    add(Kind::item, "li");
    return elements;
  }();
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

// A parser replaces carriage returns, controls and noncharacters. A few others match too.
bool may_have_replaced_character(std::string_view html) {
  const auto has = [html](std::string_view bytes) { return contains(html, bytes); };
  for (auto rest = html; contains(rest, "\xC2");) {
    take_through(rest, "\xC2");
    if (rest < "\xA0") return true;
  }
  return std::ranges::any_of(std::array{"\r", "\f", "\x7F", "\xEF\xB7", "\xBF\xBE", "\xBF\xBF"},
                             has);
}

std::string_view take_name(std::string_view& rest) {
  return take_while(rest, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || is_digit(letter) || letter == '-' || letter == '_';
  });
}

// Appends a text with its references read, unless one is of a doubtful kind.
bool append_read(std::string& text, std::string_view rest) {
  while (contains(rest, "&")) {
    text += take_through(rest, "&");
    const auto before = rest;
    const auto character = take_reference(rest);
    const bool is_whole = before.substr(0, before.size() - rest.size()).ends_with(';');
    const bool is_usual = !before.starts_with('#')
                              ? character != "\n"
                              : character.size() == 1 && character >= " " && character <= "~";
    if (!before.starts_with(' ') && !(is_whole && is_usual)) return false;
    text += character;
  }
  text += rest;
  return true;
}

class TidyReader {
 public:
  TidyReader(std::string_view html, std::pmr::memory_resource& arena)
      : rest_{html}, arena_{&arena} {}

  const GumboNode* read() {
    open({GUMBO_TAG_HTML});
    open({GUMBO_TAG_BODY});
    while (!rest_.empty()) {
      if (!(take(rest_, "</") ? end_tag() : take(rest_, "<") ? start_tag() : text()))
        return nullptr;
    }
    while (!open_.empty()) close();
    return static_cast<const GumboNode*>(pending_.front());
  }

 private:
  struct Open {
    Known known;
    GumboElement* element = nullptr;
    std::size_t first_child = 0;  // in pending_
  };

  bool text() {
    const auto source = rest_.substr(0, rest_.find('<'));
    rest_.remove_prefix(source.size());
    auto& node = add_node(GUMBO_NODE_TEXT);
    node.v.text.text = read_text(source);
    return node.v.text.text != nullptr;
  }

  bool start_tag() {
    const auto* known = known_element(take_name(rest_));
    if (known == nullptr || open_.size() > deepest || !may_start(*known)) return false;
    auto& element = open(*known);
    const auto first = pending_.size();
    while (!take_while(rest_, is_space).empty() && !rest_.starts_with('/') &&
           !rest_.starts_with('>')) {
      if (!attribute(first) || pending_.size() - first > most_attributes) return false;
    }
    element.attributes = take_pending(first);
    if (!take(rest_, ">") && !(known->is_void && take(rest_, "/>"))) return false;
    if (known->tag == GUMBO_TAG_PRE) take(rest_, "\n");
    if (known->is_void) close();
    return true;
  }

  // False where a parser would first end or forget an open element.
  bool may_start(const Known& known) const {
    const auto parent = open_.back().known.tag;
    if (known.kind == Kind::item && parent != GUMBO_TAG_UL && parent != GUMBO_TAG_OL) return false;
    return known.kind == Kind::phrase || std::ranges::none_of(open_, [&](const Open& outer) {
             if (known.kind == Kind::formatting) return outer.known.tag == known.tag;
             return outer.known.tag == GUMBO_TAG_P ||
                    (known.kind == Kind::heading && outer.known.kind == Kind::heading);
           });
  }

  bool attribute(std::size_t first_of_tag) {
    const auto name = take_name(rest_);
    const auto repeats = [name](const void* other) {
      return static_cast<const GumboAttribute*>(other)->name == name;
    };
    if (std::ranges::any_of(std::span{pending_}.subspan(first_of_tag), repeats)) return false;
    std::string_view value;
    if (take(rest_, "=")) {
      const auto quote = rest_.substr(0, 1);
      if (!take(rest_, "\"") && !take(rest_, "'")) return false;
      value = take_through(rest_, quote);
    }
    auto* added = arena_.new_object<GumboAttribute>();
    added->name = read_text(name);
    added->value = read_text(value);
    pending_.push_back(added);
    return !name.empty() && added->value != nullptr;
  }

  bool end_tag() {
    const auto* known = known_element(take_name(rest_));
    if (known == nullptr || known->tag != open_.back().known.tag || !take(rest_, ">")) return false;
    close();
    return true;
  }

  GumboNode& add_node(GumboNodeType type) {
    auto* node = arena_.new_object<GumboNode>();
    node->type = type;
    pending_.push_back(node);
    return *node;
  }

  GumboElement& open(const Known& known) {
    auto& element = add_node(GUMBO_NODE_ELEMENT).v.element = {.tag = known.tag};
    open_.push_back({known, &element, pending_.size()});
    return element;
  }

  void close() {
    open_.back().element->children = take_pending(open_.back().first_child);
    open_.pop_back();
  }

  GumboVector take_pending(std::size_t first) {
    const auto count = static_cast<unsigned>(pending_.size() - first);
    const GumboVector list{arena_.allocate_object<void*>(count), count, count};
    std::copy(pending_.end() - count, pending_.end(), list.data);
    pending_.resize(first);
    return list;
  }

  // Null if it has a doubtful reference.
  const char* read_text(std::string_view source) {
    text_.clear();
    if (!append_read(text_, source)) return nullptr;
    auto* copy = arena_.allocate_object<char>(text_.size() + 1);
    std::copy_n(text_.c_str(), text_.size() + 1, copy);
    return copy;
  }

  std::string_view rest_;
  std::pmr::polymorphic_allocator<> arena_;
  std::vector<Open> open_;
  std::vector<void*> pending_;  // the children of the open elements, and the attributes of a tag
  std::string text_;
};

}  // namespace

const GumboNode* read_tidy_html(std::string_view html, std::pmr::memory_resource& arena) {
  if (html.size() > longest_text || may_have_replaced_character(html)) return nullptr;
  return TidyReader{html, arena}.read();
}

}  // namespace serene
