#include "formats/html/sanitiser.hpp"

#include <algorithm>
#include <utility>

#include "formats/html/allow_list.hpp"
#include "formats/html/anchors.hpp"
#include "formats/html/embeds.hpp"
#include "formats/html/formula.hpp"
#include "formats/html/has_markup.hpp"
#include "formats/html/pictures.hpp"
#include "formats/html/style.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

void append_lines(std::string& html, std::string_view text) {
  while (!text.empty()) {
    const auto before = text.size();
    const auto line = take_line(text);
    append_escaped(html, line);
    if (line.size() < before) html += "<br>";
  }
}

// The one class that is kept, by which a reader highlights code.
std::string_view language_class(std::string_view classes) {
  const auto fits = [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("+#-_", {&letter, 1});
  };
  while (!classes.empty()) {
    const auto name = take_through(classes, " ");
    if ((name.starts_with("language-") || name.starts_with("lang-")) &&
        std::ranges::all_of(name, fits))
      return name;
  }
  return {};
}

bool starts_with_number(const HtmlNode& element) {
  auto text = element.children().empty() ? "" : element.children().front().text();
  take(text, "-");
  return !text.empty() && is_digit(text.front());
}

// What an element's ancestors mean for it.
struct Surroundings {
  std::size_t depth = 0;
  bool keeps_lines = false;    // by its style
  bool pictures_only = false;  // in <noscript>, which a browser hides but lazy loaders fall back on
  std::string_view block;  // the nearest one written that would keep an <li> from closing another
};

// A parser ends a list item at the start of another. The end tags left over would then close
// elements of the reader's page.
bool would_close_outer_item(std::string_view name, std::string_view block) {
  return name == "li" ? block == "li"
                      : is_one_of(name, {"dd", "dt"}) && is_one_of(block, {"dd", "dt"});
}

// Writes a new document from the tree, so nothing of the input passes unexamined.
class Sanitiser {
 public:
  Sanitiser(ContentLinks links, std::string_view page, const ContentOptions& options)
      : links_{std::move(links)},
        anchors_{options.id_prefix, page},
        embed_hosts_{options.embed_hosts} {}

  Sanitised run(std::string_view html) {
    // Short relative links grow when they are made absolute, but no honest text grows this much.
    output_limit_ = 16 * html.size() + 65536;
    html_.reserve(html.size());
    text_.reserve(html.size());
    const HtmlTree tree{html};
    if (contains(html, "#")) anchors_.collect(tree.root());
    for (const auto& part : tree.root().children()) {
      if (part.name() == "body") write_body(part, direction_of(tree.root()));
    }
    return {std::string{trimmed(html_)}, on_one_line(text_), std::move(image_url_),
            image_is_small_};
  }

 private:
  void write_body(const HtmlNode& body, std::string direction) {
    if (auto own = direction_of(body); !own.empty()) direction = std::move(own);
    if (!direction.empty()) html_ += "<div dir=\"" + direction + "\">";
    write_children(body, {});
    if (!direction.empty()) html_ += "</div>";
  }

  void write_children(const HtmlNode& parent, Surroundings around) {
    ++around.depth;
    const bool formula_twice = has_formula_twice(parent);
    const auto display = style_of(parent, "display");
    const bool parts_children = display.ends_with("flex") || display.ends_with("grid");
    for (const auto& child : parent.children()) {
      stopped_ |= html_.size() > output_limit_ ||
                  (child.is_element() && around.depth > HtmlTree::depth_limit);
      if (stopped_) return;
      if (!child.is_element()) {
        write_text(child.text(), around);
      } else if (!is_hidden(child) &&
                 (!formula_twice || child.attribute("aria-hidden") != "true")) {
        if (parts_children) write_text(" ", around);
        write_element(child, around);
        if (parts_children) write_text(" ", around);
      }
    }
  }

  void write_text(std::string_view text, const Surroundings& around) {
    if (around.pictures_only) return;
    around.keeps_lines ? append_lines(html_, text) : append_escaped(html_, text);
    text_ += text;
    if (!lazy_picture_.empty() && !trimmed(text).empty()) lazy_picture_.clear();
  }

  void write_element(const HtmlNode& element, Surroundings around) {
    const auto& name = element.name();
    if (name == "img") return write_picture(element, around);
    if (is_one_of(name, {"iframe", "object", "embed"})) return write_embed(element, around);
    around.pictures_only |= name == "noscript";
    if (around.pictures_only) return write_children(element, around);
    if (name == "svg") return write_labels(element, around);
    if (element.is_mathml()) {
      text_ += append_formula(html_, element, around.depth);
      return;
    }
    if (name == "source" && !element.has("src")) {
      // One for a certain screen or colour scheme may be another picture altogether.
      if (alternative_.url.empty() && !element.has("media"))
        alternative_ = picture_of(element, links_);
      return;
    }
    // As plain text, ten cubed would be 103.
    if (name == "sup" && !text_.empty() && is_digit(text_.back()) && starts_with_number(element))
      text_ += '^';
    if (const auto spacing = style_of(element, "white-space"); !spacing.empty() || name == "pre") {
      around.keeps_lines = name != "pre" && around.block != "pre" &&
                           is_one_of(spacing, {"pre", "pre-wrap", "pre-line", "break-spaces"});
    }
    const auto* allowed = allowed_element(name);
    const bool is_block = allowed != nullptr && allowed->layout == Layout::block;
    const bool styled_as_block =
        !is_block &&
        is_one_of(style_of(element, "display"), {"block", "flex", "grid", "list-item", "table"});
    if (styled_as_block) html_ += "<div>";
    if (is_block || styled_as_block) text_ += ' ';
    write_tags_and_content(element, allowed, around);
    if (is_block || styled_as_block) text_ += ' ';
    if (styled_as_block) html_ += "</div>";
  }

  void write_tags_and_content(const HtmlNode& element, const AllowedElement* allowed,
                              Surroundings around) {
    const auto id = anchors_.take_id_for(element);
    if (allowed == nullptr) {
      if (id.empty() && direction_of(element).empty()) return write_children(element, around);
      allowed = allowed_element("span");
    }
    if (would_close_outer_item(allowed->name, around.block)) allowed = allowed_element("div");
    const auto name = allowed->name;
    html_.append("<").append(name);
    write_attributes(element, *allowed, id);
    if (is_void_element(name)) return;
    if (allowed->layout == Layout::block && !is_one_of(name, {"div", "p", "audio", "video"}))
      around.block = name;
    const auto start = html_.size();
    write_children(element, around);
    // A parser drops the line feed that follows <pre>.
    if (name == "pre" && html_[start] == '\n') html_.insert(start, "\n");
    html_.append("</").append(name).append(">");
  }

  // Ends the start tag.
  void write_attributes(const HtmlNode& element, const AllowedElement& allowed,
                        std::string_view id) {
    const auto write_if_any = [this](std::string_view name, std::string_view value) {
      if (!value.empty()) append_attribute(html_, name, value);
    };
    for (const auto name : allowed.attributes) {
      if (!element.has(name)) continue;
      const auto value = element.attribute(name);
      if (name == "href") {
        const auto inward = anchors_.link_for(value);
        write_if_any(name, inward.empty() ? links_.destination(value) : inward);
      } else if (is_one_of(name, {"src", "cite", "poster"})) {
        write_if_any(name, links_.resource(value));
      } else {
        append_attribute(html_, name, value);
      }
    }
    write_if_any("id", id);
    write_if_any("dir", direction_of(element));
    if (is_one_of(allowed.name, {"code", "pre"}))
      write_if_any("class", language_class(element.attribute("class")));
    if (is_one_of(allowed.name, {"audio", "video"})) html_ += " controls preload=\"none\"";
    html_ += '>';
  }

  void write_picture(const HtmlNode& image, const Surroundings& around) {
    auto picture = picture_of(image, links_);
    auto offered = std::exchange(alternative_, {});
    if (!offered.url.empty() && picture.srcset.empty() && !picture.lazy)
      picture = std::move(offered);
    if (picture.url.empty()) {
      if (is_data_url(image.attribute("src"))) write_text(image.attribute("alt"), around);
      return;
    }
    // A page that loads a picture lazily repeats it, for browsers without scripts.
    const auto previous = std::exchange(lazy_picture_, picture.lazy ? picture.url : "");
    if (!picture.lazy && !previous.empty() && (picture.url == previous || around.pictures_only))
      return;
    offer_as_image(image, picture);
    html_ += "<img";
    append_attribute(html_, "src", picture.url);
    if (!picture.srcset.empty()) {
      append_attribute(html_, "srcset", picture.srcset);
      if (image.has("sizes")) append_attribute(html_, "sizes", image.attribute("sizes"));
    }
    write_attributes(image, *allowed_element("img"), anchors_.take_id_for(image));
  }

  void offer_as_image(const HtmlNode& image, const Picture& picture) {
    const bool small =
        picture.srcset.empty() && is_small(whole_number(image.attribute("width")).value_or(0));
    const bool is_better = image_url_.empty() || (image_is_small_ && !small);
    if (!is_better || is_data_url(picture.url) || is_decoration(image, picture.url)) return;
    image_url_ = picture.url;
    image_is_small_ = small;
  }

  void write_embed(const HtmlNode& element, const Surroundings& around) {
    // An <object> repeats its address in an <embed>, and a lazy frame in a <noscript>.
    const auto url = embedded_url(element, links_);
    if (!url.empty() && url != std::exchange(latest_embed_, url))
      append_embed(html_, element, url, embed_hosts_);
    if (element.name() == "object") write_children(element, around);
  }

  // Of a drawing, only the words are kept.
  void write_labels(const HtmlNode& element, Surroundings around, bool in_label = false) {
    if (++around.depth > HtmlTree::depth_limit) return;
    const bool is_label = is_one_of(element.name(), {"text", "foreignobject"});
    if (is_label) write_text(" ", around);
    for (const auto& child : element.children()) {
      if (in_label || is_label) write_text(child.text(), around);
      if (child.is_element() && !is_hidden(child) && !is_one_of(child.name(), {"defs", "symbol"})) {
        write_labels(child, around, in_label || is_label);
      }
    }
    if (is_label) write_text(" ", around);
  }

  ContentLinks links_;
  Anchors anchors_;
  std::span<const std::string> embed_hosts_;
  std::string html_;
  std::string text_;
  std::string image_url_;
  bool image_is_small_ = false;
  std::string lazy_picture_;  // the latest picture, if it was a lazy one
  Picture alternative_;       // from a <source>, for the <img> that follows
  std::string latest_embed_;
  std::size_t output_limit_ = 0;
  bool stopped_ = false;
};

bool is_markup(const RawText& raw) {
  return raw.kind == RawText::Kind::html
             ? has_markup(raw.text)
             : raw.kind == RawText::Kind::undeclared && looks_like_html(raw.text);
}

std::string text_without_markup(const RawText& raw) {
  return with_intended_punctuation(
      raw.kind == RawText::Kind::plain ? raw.text : with_references_read(raw.text));
}

}  // namespace

Sanitised sanitise(const RawText& raw, std::string_view link, const BaseUrl& feed_url,
                   const ContentOptions& options) {
  if (is_markup(raw)) {
    ContentLinks links{raw.base ? raw.base : feed_url, raw.base ? std::string_view{} : link};
    return Sanitiser{std::move(links), link, options}.run(raw.text);
  }
  const auto text = text_without_markup(raw);
  Sanitised plain{.text = on_one_line(text)};
  append_lines(plain.html, trimmed(text));
  return plain;
}

std::string plain_text(const RawText& raw) {
  return is_markup(raw) ? sanitise(raw).text : on_one_line(text_without_markup(raw));
}

}  // namespace serene
