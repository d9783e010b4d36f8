#include "formats/html/sanitiser.hpp"

#include <array>
#include <random>

#include "formats/html/html_tree.hpp"
#include "formats/text/scan.hpp"
#include "tests/formats/samples.hpp"

namespace serene {
namespace {

std::string cleaned(const std::string& html) {
  return sanitise({html, RawText::Kind::html}, "https://site.test/post/").html;
}

TEST(Sanitiser, KeepsWhatReadersNeed) {
  for (const auto& [html, safe] :
       Cases{{"<P Class=x dir=rtl>a<BR>b", R"(<p dir="rtl">a<br>b</p>)"},
             {"<ul><li>a<li>b</ul>", "<ul><li>a</li><li>b</li></ul>"},
             {"<a href='#n'>1</a>", R"(<a href="https://site.test/post/#n">1</a>)"},
             {"<a href='mailto:a@b.test'>a</a>", R"(<a href="mailto:a@b.test">a</a>)"},
             {"<img src=../a.png alt='\"'>", R"(<img src="https://site.test/a.png" alt="&quot;">)"},
             {"<audio autoplay><source src=a></audio>",
              R"(<audio controls preload="none"><source src="https://site.test/post/a"></audio>)"},
             {"<iframe src=//v.test/1>x</iframe>",
              R"(<a href="https://v.test/1">https://v.test/1</a>)"},
             {"<font>it&#146;s</font> 1 < 2 &", "it’s 1 &lt; 2 &amp;"},
             {"a</body></html>b<![if x]>c<![endif]><![CDATA[<i>d</i>]]>", "abc<i>d</i>"}}) {
    EXPECT_EQ(cleaned(html), safe);
  }
}

TEST(Sanitiser, ReadsHtml5AsBrowsersDo) {
  for (const auto& [html, safe] :
       Cases{{"&lpar;&Ccaron;&LT;b&GT;&nvlt;", "(Č&lt;b&gt;&lt;\u20D2"},
             {"&copy 2026 &#8217s &#xD83D;&#xDE00; ?a&copy=1 &#b &no;",
              "© 2026 ’s 😀 ?a&amp;copy=1 &amp;#b &amp;no;"},
             {"a</br>b<!-->c", "a<br>bc"},
             {repeated("<wbr>", 600) + "a", repeated("<wbr>", 600) + "a"},
             {"<picture><source srcset=a><img data-srcset='/b 2x'></picture>",
              R"(<img src="https://site.test/b" srcset="https://site.test/b 2x">)"},
             {"<img data-src=/a><noscript><img src=/a></noscript>",
              R"(<img src="https://site.test/a">)"}}) {
    EXPECT_EQ(cleaned(html), safe);
  }
}

TEST(Sanitiser, RemovesWhatCouldRunOrRestyle) {
  for (const auto& [html, safe] : Cases{
           {"a<script>b('</p>')</script><style>c</style><!-- d -->e", "ae"},
           {"<b onclick=x style=y id=z>a</b>", "<b>a</b>"},
           {"<a href=' JaVa&#9;Script:x'>a</a>", "<a>a</a>"},
           {"<img src='data:image/svg+xml,x' onerror=y>", ""},
           {"<svg><a href=x>a</a></svg><base href=//evil.test><form><input></form>", "<div></div>"},
           {"</div>a<div>", "a<div></div>"}}) {
    EXPECT_EQ(cleaned(html), safe);
  }
}

TEST(Sanitiser, StopsAtItsDepthLimitAndClosesWhatIsOpen) {
  const auto kept = HtmlTree::depth_limit;
  EXPECT_EQ(cleaned("a" + repeated("<div>", 100'000)),
            "a" + repeated("<div>", kept) + repeated("</div>", kept));
}

TEST(Sanitiser, CutsATextThatWouldCostTheSquareOfItsSize) {
  std::string attributes;
  std::string formats;
  for (int number = 0; number < 1900; ++number) {
    attributes += " a" + std::to_string(number);
    formats += "<font size=" + std::to_string(number) + ">";
  }
  EXPECT_EQ(cleaned("kept<b" + attributes + ">lost</b>"), "kept");
  EXPECT_THAT(cleaned("kept<p>" + formats + repeated("<p>x", 20'000)), testing::StartsWith("kept"));
  const auto drawing = "<svg>" + repeated("<path/>", 3000) + "</svg>";
  EXPECT_EQ(cleaned(drawing + repeated("<p>x", 3000)), repeated("<p>x</p>", 3000));
}

// A check that owes nothing to the HTML parser: only known tags and attributes, in one spelling.
bool has_safe_attributes(std::string_view tag) {
  while (!tag.empty()) {
    const auto name = take_through(tag, "=\"");
    const auto value = take_through(tag, "\"");
    const bool is_link = is_one_of(name, {"href", "src"});
    if (is_link ? !value.starts_with("https://") : name != "title") return false;
    take(tag, " ");
  }
  return true;
}

bool is_safe_and_balanced(std::string_view html) {
  std::vector<std::string_view> open;
  while (contains(html, "<")) {
    take_through(html, "<");
    auto tag = take_through(html, ">");
    if (take(tag, "/")) {
      if (open.empty() || open.back() != tag) return false;
      open.pop_back();
      continue;
    }
    const auto name = take_through(tag, " ");
    if (!is_one_of(name, {"a", "b", "p", "table", "tbody", "tr", "td", "img", "math", "mrow"}))
      return false;
    if (!has_safe_attributes(tag)) return false;
    if (name != "img") open.push_back(name);
  }
  return open.empty();
}

TEST(Sanitiser, AnyTagSoupComesOutSafeAndBalanced) {
  constexpr std::array pieces{
      "<a ",    "<img ",   "<b>",       "</b>",        "<p>",        "</p>",     "</a>",
      "<td>",   "<table>", "<script>",  "</script>",   "<svg>",      "<math>",   "<style>",
      "<!--",   "-->",     "<![CDATA[", "]]>",         "<noscript>", "<iframe ", "</html>",
      " href=", " src=",   " title=",   " onload=",    "\"",         "'",        ">",
      "<",      "/",       "&",         "&lt;",        "&#0;",       "&quot;",   "\n",
      "é",      "\x01",    "//x.test/", "javascript:", "data:",      "<?",       " "};
  std::size_t with_tags = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random{seed};
    std::string html;
    for (int count = 0; count < 24; ++count) html += pieces.at(random() % pieces.size());
    const auto safe = cleaned(html);
    ASSERT_TRUE(is_safe_and_balanced(safe)) << html << "\nbecame\n" << safe;
    if (contains(safe, "<")) ++with_tags;
  }
  EXPECT_GT(with_tags, 1000);
  EXPECT_FALSE(is_safe_and_balanced(R"(<a href="javascript:x"></a>)"));
}

}  // namespace
}  // namespace serene
