#include <gtest/gtest.h>

#include <random>

#include "formats/content/html_tree.hpp"
#include "formats/content/tidy_html.hpp"

namespace serene {
namespace {

std::string outline_of(const HtmlNode& node) {
  if (!node.is_element()) return node.text().empty() ? "" : "[" + std::string{node.text()} + "]";
  if (node.name() == "head") return "";
  auto outline = "(" + node.name();
  for (const auto* name : {"href", "title", "data-x"}) {
    if (node.has(name)) outline.append(" ").append(name).append("=").append(node.attribute(name));
  }
  for (const auto& child : node.children()) outline += outline_of(child);
  return outline + ")";
}

bool is_tidy(std::string_view html) {
  std::pmr::monotonic_buffer_resource arena;
  return read_tidy_html(html, arena) != nullptr;
}

// Mostly well-nested markup, with the slips and oddities that a parser treats in its own way.
class RandomMarkup {
 public:
  std::string next(int depth = 0) {
    std::string html;
    for (auto count = dice_() % 3 + (depth == 0 ? 1 : 0); count > 0; --count)
      html += depth < 5 && dice_() % 3 != 0 ? element(depth) : text();
    return html;
  }

 private:
  std::string one_of(std::initializer_list<const char*> choices) {
    return std::data(choices)[dice_() % choices.size()];
  }

  bool seldom() { return dice_() % 16 == 0; }

  std::string text() {
    if (!seldom())
      return one_of(
          {"word", " ", "\n", "a & b", "&amp;", "&nbsp;", "&#39;", "é", ">", "&lt;b&gt;"});
    return one_of(
        {"&",      "&amp",  "&copy ", "&notit;", "&nope;",     "&#0;",      "&#10;",  "&#13;",
         "&#127;", "&#x41", "&#x3c;", "&#129;",  "&#xFDD0;",   "&NewLine;", "&Tab;",  "&nvlt;",
         "&x=1",   "\r\n",  "\f",     "\x7F",    "\u0081",     "\uFDD0",    "\uFFFE", "\U0001FFFF",
         "<",      "< ",    "</",     "</>",     "<!-- c -->", "\"",        "'"});
  }

  std::string attribute() {
    if (!seldom()) return one_of({" href", "\ntitle", "  data-x"}) + "=\"" + text() + "\"";
    return one_of({" href", " href=a", " HREF='a'", " href = 'a'", "title=''", " title='\"'", " =",
                   " /", "/", " ", " href=\""});
  }

  std::string element(int depth) {
    const auto name =
        seldom()
            ? one_of({"table", "P", "script", "dd", "svg", "button", "body", "image", "a:b"})
            : one_of({"abbr",       "cite",   "del",     "ins",     "kbd",   "mark",       "q",
                      "span",       "sub",    "sup",     "time",    "br",    "img",        "a",
                      "a",          "b",      "code",    "em",      "font",  "i",          "s",
                      "small",      "strong", "u",       "article", "aside", "blockquote", "div",
                      "figcaption", "figure", "footer",  "header",  "ol",    "p",          "p",
                      "pre",        "pre",    "section", "ul",      "ul",    "hr",         "h1",
                      "h2",         "h3",     "h4",      "h5",      "h6",    "li",         "li"});
    auto html = "<" + name;
    while (dice_() % 3 == 0) html += attribute();
    html += ">";
    if ((name == "br" || name == "img" || name == "hr") && !seldom()) return html;
    html += name == "ul" && !seldom() ? "<li>" + next(depth + 1) + "</li>" : "";
    html += next(depth + 1);
    return html + (seldom() ? one_of({"", "</p>", "</b>", "</h1>", "</li>"}) : "</" + name + ">");
  }

  std::mt19937 dice_{1};  // NOLINT(bugprone-random-generator-seed): runs must repeat
};

TEST(TidyHtml, TakesWhatPublishersUsuallyWrite) {
  EXPECT_TRUE(
      is_tidy("<p>Tea &amp; <a href='/a' class=\"b\">cake</a><br /><img src=\"c\" alt></p>"
              "<ul>\n<li><p>One</p></li></ul><pre><code>x &lt; 1</code></pre>"));
  for (const auto* html : {"<p>a<p>b", "<b><i></b></i>", "<table></table>", "<!-- -->", "&copy"})
    EXPECT_FALSE(is_tidy(html)) << html;
}

TEST(TidyHtml, BuildsTheTreeThatGumboDoes) {
  RandomMarkup markup;
  int compared = 0;
  for (int count = 0; count < 40'000; ++count) {
    const auto html = markup.next();
    compared += is_tidy(html) ? 1 : 0;
    // A comment shows nothing, and sends the text to Gumbo.
    ASSERT_EQ(outline_of(HtmlTree{html}.root()), outline_of(HtmlTree{"<!---->" + html}.root()))
        << html;
  }
  EXPECT_GT(compared, 10'000);
}

}  // namespace
}  // namespace serene
