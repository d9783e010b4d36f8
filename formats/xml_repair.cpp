#include "formats/xml_repair.hpp"

#include <fmt/core.h>
#include <unicode/utf16.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "formats/charset.hpp"
#include "formats/markup.hpp"
#include "formats/scan.hpp"
#include "formats/xml_names.hpp"
#include "messages/promises.hpp"
#include "messages/text.hpp"

namespace serene {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::string_view take_name(std::string_view& rest) {
  if (rest.empty() || (!is_letter(rest.front()) && rest.front() != '_')) return {};
  return take_while(rest, [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("_-.:", {&letter, 1});
  });
}

std::string without_forbidden_characters(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    if (take(text, "\uFFFE") || take(text, "\uFFFF")) continue;
    if (!is_forbidden_control(text.front())) result += text.front();
    text.remove_prefix(1);
  }
  return result;
}

// Where the document starts, after any junk such as a script's error messages.
std::size_t find_root(std::string_view text) {
  auto rest = text;
  bool in_html = false;
  while (!rest.empty()) {
    take_through(rest, "<");
    const auto start = text.size() - rest.size() - 1;
    if (take(rest, "!--")) take_through(rest, "-->");
    const auto name = lower_case(local_name(take_name(rest)));
    if (is_one_of(name, {"rss", "feed", "rdf", "opml"})) return start;
    // A feed may come wrapped in a bare <html><body>, but one quoted in a real page is no feed.
    if (name == "head" || (in_html && !name.empty() && name != "body")) break;
    if (name == "html") in_html = true;
  }
  return nowhere;
}

// Publishers leave quotes in values unescaped. One ends the value only if the tag can go on there.
bool tag_can_continue(std::string_view rest) {
  take_while(rest, is_space);
  if (rest.starts_with('>') || rest.starts_with("/>")) return true;
  if (take_name(rest).empty()) return false;
  take_while(rest, is_space);
  return rest.starts_with('=') || rest.starts_with('>') || rest.starts_with("/>");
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
    if (rest[end] == '<' || rest[end] == '>') in_inner_tag = rest[end] == '<';
    if (rest[end] != quote) continue;
    if (in_inner_value || (in_inner_tag && rest[end - 1] == '=')) {
      in_inner_value = !in_inner_value;
    } else if (tag_can_continue(rest.substr(end + 1))) {
      break;
    }
  }
  const auto value = rest.substr(1, end - 1);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return value;
}

std::optional<char32_t> take_character_code(std::string_view& rest) {
  if (!take(rest, "#")) return std::nullopt;
  const int base = take(rest, "x") || take(rest, "X") ? 16 : 10;
  const auto code = whole_number(
      take_while(rest, [](char letter) { return is_letter(letter) || is_digit(letter); }), base);
  if (!code || !take(rest, ";")) return std::nullopt;
  const bool exists = *code <= 0x10FFFF && *code != 0xFFFE && *code != 0xFFFF;
  return exists ? static_cast<char32_t>(*code) : U'\uFFFD';
}

// Programs that think in UTF-16 write an emoji as two references, "&#55357;&#56832;".
char32_t with_low_surrogate(char32_t code, std::string_view& rest) {
  auto after = rest;
  if (!U16_IS_LEAD(code) || !take(after, "&")) return code;
  const auto low = take_character_code(after);
  if (!low || !U16_IS_TRAIL(*low)) return code;
  rest = after;
  return U16_GET_SUPPLEMENTARY(code, *low);
}

// Takes "#233;", "#xE9;" or "eacute;" and gives the character, or takes nothing and gives "&".
std::string take_reference(std::string_view& rest) {
  auto after = rest;
  if (const auto code = take_character_code(after)) {
    rest = after;
    return referenced_character(with_low_surrogate(*code, rest));
  }
  after = rest;
  auto character = html_entity(take_name(after));
  if (character.empty() || !take(after, ";")) return "&";
  rest = after;
  return character;
}

class Repairer {
 public:
  Repairer(std::string_view prolog, std::string_view document) : rest_{document} {
    xml_.reserve(document.size());
    keep_entity_declarations(prolog);
    keep_lines_of(prolog);
  }

  Result<std::string> run() {
    while (!rest_.empty()) {
      repair_markup();
      // Expat reports the depth, and stopping here keeps the search for start tags short.
      if (open_.empty() || open_.size() > promised::xml_depth) return std::move(xml_);
      write_text(take_while(rest_, [](char letter) { return letter != '<'; }));
    }
    return fail(ErrorCode::not_a_feed,
                fmt::format("it is cut short: </{}> is missing", open_.front().substr(0, 40)));
  }

 private:
  void keep_entity_declarations(std::string_view prolog) {
    std::string declarations;
    for (take_through(prolog, "<!ENTITY"); !prolog.empty(); take_through(prolog, "<!ENTITY")) {
      take_while(prolog, is_space);
      const auto name = take_name(prolog);
      take_while(prolog, is_space);
      if (name.empty() || prolog.empty() || !is_quote(prolog.front())) continue;
      const auto quote = prolog.substr(0, 1);
      prolog.remove_prefix(1);
      declarations +=
          fmt::format("<!ENTITY {0} {1}{2}{1}>", name, quote, take_through(prolog, quote));
      entities_.insert(name);
    }
    if (!declarations.empty()) xml_ += "<!DOCTYPE repaired [" + declarations + "]>";
  }

  void keep_lines_of(std::string_view dropped) {
    xml_.append(static_cast<std::size_t>(std::ranges::count(dropped, '\n')), '\n');
  }

  void write_text(std::string_view text) {
    while (!text.empty()) {
      append_escaped(xml_, take_while(text, [](char letter) { return letter != '&'; }));
      if (!take(text, "&")) return;
      auto after = text;
      if (entities_.contains(take_name(after)) && after.starts_with(';')) {
        xml_ += '&';
      } else if (const auto character = take_reference(text); character == "\n") {
        xml_ += "&#10;";
      } else {
        append_escaped(xml_, character);
      }
    }
  }

  void repair_markup() {
    const auto start = rest_;
    if (take(rest_, "<![CDATA[")) {
      append_escaped(xml_, take_through(rest_, "]]>"));
    } else if (take(rest_, "<!--")) {
      keep_lines_of(take_through(rest_, "-->"));
    } else if (take(rest_, "<?") || take(rest_, "<!DOCTYPE") || take(rest_, "<!doctype")) {
      keep_lines_of(take_while(rest_, [](char letter) { return letter != '>' && letter != '<'; }));
      take(rest_, ">");
    } else if (!(take(rest_, "</") ? repair_end_tag() : repair_start_tag())) {
      write_text(start.substr(0, start.size() - rest_.size()));  // it was no tag after all
    }
  }

  bool repair_end_tag() {
    const auto name = take_name(rest_);
    const auto space = take_while(rest_, is_space);
    if (name.empty() || !take(rest_, ">")) return false;
    close(name);
    keep_lines_of(space);
    return true;
  }

  // Also closes what was left open inside. Does nothing if no such element is open.
  void close(std::string_view name) {
    const auto found = std::find_if(open_.rbegin(), open_.rend(), [name](std::string_view open) {
      return equals_ignoring_case(open, name);
    });
    if (found == open_.rend()) return;
    for (auto count = found - open_.rbegin() + 1; count > 0; --count) {
      xml_.append("</").append(open_.back()).append(">");
      open_.pop_back();
    }
  }

  bool repair_start_tag() {
    take(rest_, "<");
    const auto name = take_name(rest_);
    if (name.empty()) return false;
    if (name == "item" || name == "entry") close(name);  // these never nest
    const auto start = xml_.size();
    xml_.append("<").append(name);
    repair_attributes();
    const bool empty = take(rest_, "/>");
    if (!empty && !take(rest_, ">") && !open_.empty()) {
      xml_.resize(start);
      return false;
    }
    // RSS has a <source> of its own, with content.
    const bool closed = empty || (name != "source" && is_void_element(lower_case(name)));
    xml_ += closed ? "/>" : ">";
    if (!closed) open_.push_back(name);
    return true;
  }

  void repair_attributes() {
    std::set<std::string_view> written;
    while (true) {
      keep_lines_of(take_while(rest_, is_space));
      const auto name = take_name(rest_);
      if (name.empty()) return;
      keep_lines_of(take_while(rest_, is_space));
      if (!take(rest_, "=")) continue;
      keep_lines_of(take_while(rest_, is_space));
      const auto value = take_attribute_value(rest_);
      if (!written.insert(name).second) continue;
      xml_.append(" ").append(name).append("=\"");
      write_text(value);
      xml_ += '"';
    }
  }

  std::string_view rest_;
  std::string xml_;
  std::vector<std::string_view> open_;
  std::set<std::string_view> entities_;  // that the document declares
};

}  // namespace

Result<std::string> repair_xml(std::string_view text) {
  const auto permitted = without_forbidden_characters(text);
  const std::string_view all = permitted;
  const auto root = find_root(all);
  if (root == nowhere) return fail(ErrorCode::not_a_feed, "it is in no format that we read");
  return Repairer{all.substr(0, root), all.substr(root)}.run();
}

}  // namespace serene
