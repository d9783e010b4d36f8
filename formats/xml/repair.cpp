#include "formats/xml/repair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "formats/text/markup.hpp"
#include "formats/text/references.hpp"
#include "formats/text/scan.hpp"
#include "formats/xml/names.hpp"
#include "formats/xml/scan.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr auto nowhere = std::string_view::npos;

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

std::set<std::string> names_of_end_tags(std::string_view rest) {
  std::set<std::string> names;
  for (take_through(rest, "</"); !rest.empty(); take_through(rest, "</")) {
    names.insert(lower_case(take_name(rest)));
  }
  return names;
}

class Repairer {
 public:
  Repairer(std::string_view prolog, std::string_view document)
      : rest_{document}, ever_closed_{names_of_end_tags(document)} {
    xml_.reserve(document.size());
    keep_entity_declarations(prolog);
    keep_lines_of(prolog);
  }

  Result<std::string> run() {
    while (!rest_.empty()) {
      repair_markup();
      if (open_.empty() && contains(rest_, "<outline")) {
        return fail(ErrorCode::not_a_feed,
                    "it has more outlines after its end; import each list by itself");
      }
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
      append_escaped(xml_, take_cdata(rest_, open_.back()));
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
    for (auto count = found - open_.rbegin() + 1; count > 0; --count) close_innermost();
  }

  void close_innermost() {
    xml_.append("</").append(open_.back()).append(">");
    open_.pop_back();
  }

  // Closes what cannot hold the element that is about to start.
  void make_room_for(std::string_view name) {
    if (is_one_of(name, {"item", "entry"})) {
      while (open_.size() > 1 && !equals_ignoring_case(open_.back(), "channel")) close_innermost();
    } else if (is_one_of(name, {"title", "link", "guid", "pubDate", "description"}) &&
               open_.size() > 1 && is_one_of(open_.back(), {"title", "link", "guid", "pubDate"})) {
      close_innermost();
    }
  }

  // Whether the start tag just read should have ended with "/>", as "<enclosure url=...>" should.
  bool has_no_content(const std::string& name) const {
    if (open_.empty() || is_one_of(name, {"channel", "item", "entry"})) return false;
    // RSS has a <source> of its own, with content.
    if (name != "source" && is_void_element(name)) return true;
    auto after = rest_;
    take_while(after, is_space);
    const bool has_attributes = xml_.ends_with('"');
    return has_attributes && after.starts_with('<') && !after.starts_with("<![") &&
           !ever_closed_.contains(name);
  }

  bool repair_start_tag() {
    take(rest_, "<");
    const auto name = take_name(rest_);
    if (name.empty()) return false;
    make_room_for(name);
    const auto start = xml_.size();
    xml_.append("<").append(name);
    repair_attributes();
    const bool empty = take(rest_, "/>") || take(rest_, "/ >");
    // An outline is kept whatever its state, so that its line can be reported.
    if (!empty && !take(rest_, ">") && !open_.empty() && name != "outline") {
      xml_.resize(start);
      return false;
    }
    const bool closed = empty || has_no_content(lower_case(name));
    xml_ += closed ? "/>" : ">";
    if (!closed) open_.push_back(name);
    return true;
  }

  void repair_attributes() {
    std::set<std::string_view> written;
    while (true) {
      keep_lines_of(take_while(rest_, is_space));
      const auto name = take_name(rest_);
      if (name.empty()) {
        // After one good attribute this is surely a tag, and a stray comma must not undo it.
        const auto is_stray = [](char c) {
          return !is_letter(c) && !is_space(c) && !contains("</>", {&c, 1});
        };
        if (written.empty() || take_while(rest_, is_stray).empty()) return;
        continue;
      }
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
  std::set<std::string> ever_closed_;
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
