#include "formats/html/text_runs.hpp"

#include <gtest/gtest.h>

#include <random>

#include "formats/html/html_tree.hpp"

namespace serene {
namespace {

std::string outline_of(const HtmlNode& node) {
  if (!node.is_element()) return node.text().empty() ? "" : "[" + std::string{node.text()} + "]";
  auto outline = "(" + node.name();
  for (const auto* name : {"title", "hidden"}) {
    if (node.has(name)) outline.append(" ").append(name).append("=").append(node.attribute(name));
  }
  for (const auto& child : node.children()) outline += outline_of(child);
  return outline + ")";
}

TEST(TextRuns, ShortenWhatTheParserReads) {
  EXPECT_EQ(
      TextRuns{}.with_marks("<p title='a b c d e f g h i j k l'>One two three four five six</p>"),
      "<p title='a b c d e f g h i j k l'>One \U0010FFFD0 six</p>");
}

TEST(TextRuns, ChangeNoTree) {
  const std::vector<std::string> pieces{
      "it's a \"run\" of plain words, 1 2",
      " 42 é and more words\nthan that -- ",
      " ",
      "\r\n",
      "&amp",
      "&#x4",
      "\u0081",
      "\uFFFE",
      "7",
      "<p>",
      "</p>",
      "<b>",
      "</b>",
      "<table>",
      "<td>",
      "</table>",
      "<pre>\n",
      "<br/>",
      "<!-- ",
      "-->",
      "<script>",
      "</script>",
      "<textarea>",
      "</textarea>",
      "<svg>",
      "</svg>",
      "<select>",
      "<template>",
      "<!-- <a title=\"old -->",
      "<a title=\"a > ",
      "\">",
      "< ",
      "<a title=\"a value that is long enough, 1\">",
      "<b title=\"a value that is long enough, 1\">",
      "<img title=\" a value that is long enough &amp 2\" title=\"and a second that is as long\">",
      "<p title=\"a value that is long enough -->",
      "<p title=x=\"a value that is long enough hidden \">",
      "<p title='x=\"a value that is long enough' hidden \">",
      "<a title=\"a value that is long enough, 1&#48;\">",
      "</a>",
      "<body title=\"a value that is long enough\">",
      ">",
      "<a title='a > b c d e f g h i j k l m' x y z a b c d e f g h hidden i j>"};
  for (unsigned seed = 0; seed < 20000; ++seed) {
    std::mt19937 dice{seed};
    std::string html;
    for (auto left = dice() % 12; left > 0; --left)
      html += pieces[dice() % (dice() % 3 == 0 ? 2 : pieces.size())];
    // A text that holds the mark itself is parsed as it stands.
    ASSERT_EQ(outline_of(HtmlTree{html}.root()),
              outline_of(HtmlTree{"<!--\U0010FFFD-->" + html}.root()))
        << html;
  }
}

}  // namespace
}  // namespace serene
