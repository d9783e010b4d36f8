#include "formats/sanitiser.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "formats/html_parser.hpp"
#include "formats/markup.hpp"
#include "formats/prose.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

enum class Role : std::uint8_t {
  phrase,   // kept
  block,    // kept, and parts words
  divider,  // only its content is kept, and it parts words
  hidden,   // left out with its content
};

struct Rule {
  Role role;
  std::vector<std::string_view> attributes;
};

// Of any other element, only the content is kept.
const Rule* rule_for(std::string_view name) {
  static const auto rules = [] {
    std::unordered_map<std::string_view, Rule> table{
        {"a", {Role::phrase, {"href", "title"}}},
        {"abbr", {Role::phrase, {"title"}}},
        {"audio", {Role::block, {"src"}}},
        {"blockquote", {Role::block, {"cite"}}},
        {"img", {Role::phrase, {"alt", "title", "width", "height"}}},
        {"ol", {Role::block, {"start", "reversed", "type"}}},
        {"q", {Role::phrase, {"cite"}}},
        {"source", {Role::phrase, {"src", "type"}}},
        {"td", {Role::block, {"colspan", "rowspan"}}},
        {"th", {Role::block, {"colspan", "rowspan", "scope"}}},
        {"time", {Role::phrase, {"datetime"}}},
        {"video", {Role::block, {"src", "poster", "width", "height"}}}};
    const auto add = [&table](Role role, std::string_view names) {
      while (!names.empty()) table.emplace(take_through(names, " "), Rule{role, {}});
    };
    add(Role::phrase, "b bdi cite code del dfn em i ins kbd mark rp rt ruby s samp small span");
    add(Role::phrase, "strike strong sub sup tt u var wbr");
    add(Role::block, "br caption dd details div dl dt figcaption figure h1 h2 h3 h4 h5 h6 hr li");
    add(Role::block, "p pre summary table tbody tfoot thead tr ul");
    add(Role::divider, "address article aside center footer form header main nav section");
    add(Role::hidden, "annotation button iframe noembed noframes script select style svg");
    add(Role::hidden, "template textarea title");
    return table;
  }();
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : &found->second;
}

bool is_tiny(std::string_view length) {
  constexpr std::uint64_t smallest_picture = 33;
  length = trimmed(length);
  const auto pixels = whole_number(take_while(length, is_digit));
  return pixels && *pixels < smallest_picture && (length.empty() || length.starts_with("px"));
}

bool is_styled_out_of_sight(std::string_view style) {
  while (!style.empty()) {
    auto value = take_through(style, ";");
    const auto property = trimmed(take_through(value, ":"));
    if (property == "display" && contains(value, "none")) return true;
    if (is_one_of(property, {"width", "height"}) && is_tiny(value)) return true;
  }
  return false;
}

bool is_decoration(const HtmlTag& image, std::string_view url) {
  if (is_tiny(image.attribute("width")) || is_tiny(image.attribute("height"))) return true;
  if (is_styled_out_of_sight(image.attribute("style"))) return true;
  const auto classes = image.attribute("class");
  if (contains(classes, "emoji") || contains(classes, "smiley")) return true;
  const auto signs = {"/emoji/",
                      "/twemoji",
                      "/smilies/",
                      "/emoticons/",
                      "feedburner.com/~",
                      "/~r/",
                      "/~ff/",
                      "feedsportal.com/",
                      "feedblitz.com/",
                      "stats.wordpress.com/",
                      "pixel.wp.com/",
                      "/_/stat?",
                      "doubleclick.net/",
                      "gravatar.com/avatar",
                      "/pixel.gif",
                      "/spacer.gif",
                      "/1x1.",
                      "/blank.gif"};
  return std::ranges::any_of(signs, [url](const char* sign) { return contains(url, sign); });
}

// Writes a new document from the parser's events, so nothing of the input passes unexamined.
class Sanitiser : public HtmlParser {
 public:
  Sanitiser(BaseUrl base, std::string_view link) : base_{std::move(base)}, link_{link} {}

  Sanitised run(std::string_view html) {
    // Short relative links grow when they are made absolute, but no honest text grows this much.
    output_limit_ = 16 * html.size() + 65536;
    result_.html.reserve(html.size());
    result_.text.reserve(html.size());
    read(html, true);
    while (!open_.empty()) on_end({});
    result_.html = trimmed(result_.html);
    result_.text = on_one_line(result_.text);
    return std::move(result_);
  }

 private:
  struct OpenElement {
    const Rule* rule = nullptr;
    std::string end_tag;  // empty unless we wrote a start tag that needs one
  };

  void on_start(const HtmlTag& tag) override {
    const auto* rule = rule_for(tag.name);
    auto& element = open_.emplace_back(OpenElement{rule, {}});
    if (rule == nullptr) return;
    if (hidden_ == 0 && tag.name == "iframe") write_link_to(url_in(tag.attribute("src")));
    if (rule->role == Role::hidden) ++hidden_;
    if (hidden_ > 0) return;
    part_words(*rule);
    if (rule->role == Role::divider) return;
    write_start_tag(tag, *rule);
    if (!is_void_element(tag.name)) element.end_tag.append("</").append(tag.name).append(">");
    if (result_.html.size() > output_limit_) stop();
  }

  void on_end(std::string_view /*name*/) override {
    if (open_.empty()) return;
    const auto& element = open_.back();
    result_.html += element.end_tag;
    if (element.rule != nullptr && element.rule->role == Role::hidden) {
      --hidden_;
    } else if (element.rule != nullptr && hidden_ == 0) {
      part_words(*element.rule);
    }
    open_.pop_back();
  }

  void on_text(std::string_view text) override {
    if (hidden_ > 0) return;
    const auto intended = with_intended_punctuation(text);
    append_escaped(result_.html, intended);
    result_.text += intended;
  }

  void part_words(const Rule& rule) {
    if (rule.role != Role::phrase) result_.text += ' ';
    if (rule.role == Role::divider) result_.html += '\n';
  }

  void write_start_tag(const HtmlTag& tag, const Rule& rule) {
    auto& html = result_.html;
    const auto picture = tag.name == "img" ? picture_of(tag) : std::string{};
    if (tag.name == "img" && picture.empty()) return;
    if (tag.name == "source" && !tag.has("src")) return;  // of a <picture>, whose <img> will do
    html.append("<").append(tag.name);
    if (!picture.empty()) append_attribute(html, "src", picture);
    for (const auto name : rule.attributes) {
      if (!tag.has(name)) continue;
      if (!is_one_of(name, {"href", "src", "cite", "poster"})) {
        append_attribute(html, name, tag.attribute(name));
      } else if (const auto url = url_in(tag.attribute(name), name == "href"); !url.empty()) {
        append_attribute(html, name, url);
      }
    }
    const auto direction = tag.attribute("dir");
    if (is_one_of(direction, {"ltr", "rtl", "auto"})) append_attribute(html, "dir", direction);
    if (tag.name == "audio" || tag.name == "video") html += " controls preload=\"none\"";
    html += '>';
  }

  // A frame would run the publisher's code, but readers should still reach an embedded video.
  void write_link_to(const std::string& url) {
    if (url.empty()) return;
    result_.html += "<a";
    append_attribute(result_.html, "href", url);
    result_.html += '>';
    append_escaped(result_.html, url);
    result_.html += "</a>";
    if (result_.html.size() > output_limit_) stop();
  }

  // Pages that load pictures lazily keep the real address out of src.
  std::string picture_of(const HtmlTag& image) {
    for (const std::string_view name :
         {"data-src", "data-lazy-src", "data-original", "src", "srcset", "data-srcset"}) {
      auto value = trimmed(image.attribute(name));
      auto url = url_in(name.ends_with("srcset") ? take_through(value, " ") : value);
      if (url.empty()) continue;
      // They also repeat the picture, for browsers without scripts.
      const auto previous = std::exchange(lazy_picture_, name.starts_with("data-") ? url : "");
      if (name == "src" && url == previous) return {};
      if (result_.image_url.empty() && !is_decoration(image, url)) result_.image_url = url;
      return url;
    }
    return {};
  }

  std::string url_in(std::string_view value, bool may_be_contact = false) {
    value = trimmed(value);
    if (value.empty()) return {};
    const auto scheme = lower_case(value.substr(0, value.find(':') + 1));
    if (may_be_contact && (scheme == "mailto:" || scheme == "tel:")) return std::string{value};
    // Most texts have no relative link, and need not pay for parsing the base.
    if (!link_.empty() && !value.starts_with("https://") && !value.starts_with("http://")) {
      base_ = base_url(std::exchange(link_, {}), base_);
    }
    return absolute_url(value, base_);
  }

  BaseUrl base_;
  std::string_view link_;  // replaces base_ when first needed
  Sanitised result_;
  std::string lazy_picture_;  // the latest picture, if it was a lazy one
  std::vector<OpenElement> open_;
  std::size_t hidden_ = 0;
  std::size_t output_limit_ = 0;
};

}  // namespace

Sanitised sanitise(const RawText& raw, std::string_view link, const BaseUrl& feed_url) {
  if (raw.text.empty()) return {};
  Sanitiser sanitiser{raw.base ? raw.base : feed_url, raw.base ? std::string_view{} : link};
  const bool undeclared = raw.kind == RawText::Kind::undeclared;
  if (raw.kind == RawText::Kind::html || (undeclared && looks_like_html(raw.text))) {
    return sanitiser.run(without_marked_sections(raw.text));
  }
  return sanitiser.run(text_as_html(raw.text, undeclared));
}

std::string plain_text(const RawText& raw) {
  const bool has_markup =
      raw.kind != RawText::Kind::plain && (contains(raw.text, "<") || contains(raw.text, "&"));
  return has_markup ? sanitise(raw).text : on_one_line(with_intended_punctuation(raw.text));
}

}  // namespace serene
