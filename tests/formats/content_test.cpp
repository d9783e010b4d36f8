#include <gmock/gmock.h>

#include "formats/html/page.hpp"
#include "formats/html/pictures.hpp"
#include "formats/html/sanitiser.hpp"
#include "tests/formats/samples.hpp"
#include "util/bytes.hpp"

// What a browser shows of a publisher's entry, a reader shows too.
namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Sanitised sanitised(const std::string& html, const ContentOptions& options = {}) {
  return sanitise({html, RawText::Kind::html}, "https://s.test/post", {}, options);
}

void expect_html(Cases cases) {
  for (const auto& [html, safe] : cases) EXPECT_EQ(sanitised(html).html, safe);
}

TEST(Content, KeepsLinesAndBlocks) {
  expect_html({{"Guest\r\n\r\n0:00 Q&amp;A, 1 < 2", "Guest<br><br>0:00 Q&amp;A, 1 &lt; 2"},
               {"<p>one\ntwo</p>", "<p>one\ntwo</p>"},
               {"<p style='WHITE-SPACE: pre-wrap'>a\n<b>b\n</b></p>", "<p>a<br><b>b<br></b></p>"},
               {"<pre>\n\na\nb</pre>", "<pre>\n\na\nb</pre>"},
               {"<section>a</section><aside>b</aside>", "<div>a</div><div>b</div>"},
               {"<span style=display:block>a</span>b", "<div><span>a</span></div>b"},
               {"<li><section><li>a", "<li><div><div>a</div></div></li>"},
               {"<b>a<p>b</b>c", "<b>a</b><p><b>b</b>c</p>"}});
}

TEST(Content, DropsWhatIsHidden) {
  expect_html(
      {{"<p hidden>a</p><i style='color:red;Display : NONE !important'>b</i>c", "c"},
       {"<b style=visibility:hidden>a</b><dialog>b</dialog><noscript>c</noscript>", ""},
       {"<p style='display:none;display:block'>a</p>", "<p>a</p>"},
       {"<b aria-hidden=true>a</b><svg><title>b</title><text>c</text></svg>", "<b>a</b> c"}});
}

TEST(Content, KeepsFormulasOnce) {
  const std::string half = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>";
  expect_html({{half, half},
               {"<span><span>" + half + "</span><span aria-hidden=true>12</span></span>",
                "<span><span>" + half + "</span></span>"},
               {"<span><span hidden>" + half + "</span><i aria-hidden=true>a</i></span>",
                "<span><i>a</i></span>"},
               {"<math href=x display=block><menclose><mi><b>x</b></mi><annotation>y</annotation>",
                R"(<math display="block"><mrow><mi>x</mi></mrow></math>)"}});
  EXPECT_EQ(sanitised(half + " of <math><msup><mn>10</mn><mn>3</mn></msup></math>").text,
            "1/2 of 10^3");
  EXPECT_EQ(sanitised("10<sup>3</sup> on the 2<sup>nd</sup>").text, "10^3 on the 2nd");
}

TEST(Content, FootnotesStayInTheEntry) {
  expect_html({{"<a href=#n%C3%A9>1</a><p id=né>a</p><p id=né>b</p><p id=other>c</p>",
                R"(<a href="#sb-n_c3_a9">1</a><p id="sb-n_c3_a9">a</p><p>b</p><p>c</p>)"},
               {"<a href=https://s.test/post#n>1</a><a name=n></a>",
                R"(<a href="#sb-n">1</a><a id="sb-n"></a>)"},
               {"<a href=#n>1</a><p id=n hidden>", R"(<a href="https://s.test/post#n">1</a>)"}});
  const std::string text = "<description>&lt;a id=n href=#n>1</description></item>";
  const auto entries =
      entries_of(feed_in(rss("<item><guid>1</guid>" + text + "<item><guid>2</guid>" + text)));
  for (const auto& entry : entries)
    EXPECT_THAT(entry.content_html, HasSubstr("id=\"sb-" + entry.key));
  EXPECT_NE(entries.at(0).content_html, entries.at(1).content_html);
}

TEST(Content, KeepsDirectionAndLanguage) {
  expect_html({{"<article dir=RTL>a</article>", R"(<div dir="rtl">a</div>)"},
               {"<font style=direction:rtl>a</font>", R"(<span dir="rtl">a</span>)"},
               {"<html dir=rtl><body>a", R"(<div dir="rtl">a</div>)"},
               {"<code class='big language-c++'>a</code><b class=language-go>",
                R"(<code class="language-c++">a</code><b></b>)"}});
}

TEST(Content, TakesTheWidestPicture) {
  const auto lazy =
      sanitised("<button><img src=/blur data-srcset='/w_9,h_9/a 900w,/b 200w'></button>");
  EXPECT_EQ(lazy.image_url, "https://s.test/w_9,h_9/a");
  EXPECT_EQ(lazy.html, R"(<img src="https://s.test/w_9,h_9/a" )"
                       R"(srcset="https://s.test/w_9,h_9/a 900w, https://s.test/b 200w">)");
  EXPECT_EQ(sanitised("<img srcset='javascript:a 9x, /b, /c 1.5x'>").image_url, "https://s.test/c");
}

TEST(Content, TakesAPicturesSourceAndAnotherPictureInNoscript) {
  EXPECT_EQ(sanitised("<picture><source srcset='/big 2000w'><img src=/blur></picture>").image_url,
            "https://s.test/big");
  EXPECT_THAT(sanitised("<img data-src=/a>text<noscript><img src=/b></noscript>").html,
              HasSubstr("/b"));
}

TEST(Content, SurvivesASelectInAFormulaInATable) {
  EXPECT_EQ(sanitised("a<table><math><SELECT><mi><select><td>b").text, "a b");
}

TEST(Content, SurvivesACdataSectionInAFormulaInATable) {
  for (const std::string section : {"<![CDATA[<![CDATA[x]]>]]>", "<\x01![CDATA[x]]>"}) {
    EXPECT_EQ(sanitised("a <table><math><mi>" + section + "b").text, "a b");
    EXPECT_EQ(sanitised("a<table><svg><desc>" + section + "b").text, "a");
  }
}

TEST(Content, ReplacesAReferenceWhoseNumberOverflows) {
  expect_html({{"<p>a&#11111111111111111111111111111111111146;b", "<p>a\uFFFDb</p>"},
               {"<p>a&#xFFFFFFFFFFFFFFFEA;b", "<p>a\uFFFDb</p>"},
               {"<p>a&\x01#xFFFFFFEA;b", "<p>a\uFFFDb</p>"},
               {"<p>a&#42\x01"
                "94967274;b",
                "<p>a\uFFFDb</p>"}});
}

TEST(Content, KeepsSmallRasterPicturesThatAreInline) {
  const auto png = [](std::size_t size) {
    return "data:image/png;base64," + to_base64("\x89PNG\r\n\x1A\n" + std::string(size - 8, 'x'));
  };
  const auto largest = png(largest_inline_picture);
  EXPECT_TRUE(sanitised("<img src='" + largest + "'>").html == "<img src=\"" + largest + "\">");
  EXPECT_EQ(sanitised("<img src='" + png(20) + "'>").image_url, "");
  expect_html(
      {{"<img alt='a<b' src='" + png(largest_inline_picture + 1) + "'>", "a&lt;b"},
       {"<img alt=a src='data:image/png;base64," + to_base64("<svg onload='run()'></svg>") + "'>",
        "a"}});
}

TEST(Content, AnEmbedIsALinkUnlessItsHostIsListed) {
  const std::string link = R"(<a href="https://v.test/1">https://v.test/1</a>)";
  expect_html({{"<iframe src=about:blank data-src=//v.test/1></iframe>", link},
               {"<object data=//v.test/1><embed src=//v.test/1></object>", link}});
  const std::vector<std::string> hosts{"v.test"};
  const auto framed = [&](const std::string& url) {
    return sanitised("<iframe srcdoc=x src='" + url + "'>", {.embed_hosts = hosts}).html;
  };
  EXPECT_THAT(framed("https://www.V.test/1"),
              testing::StartsWith(R"(<iframe src="https://www.v.test/1" sandbox=")"));
  for (const auto* url : {"http://v.test/", "https://tv.test/", "https://v.test@e.test/",
                          "https://e.test\\.v.test/"}) {
    EXPECT_THAT(framed(url), testing::Not(HasSubstr("<iframe"))) << url;
  }
}

TEST(Content, AtomAndJsonTitlesArePlainText) {
  EXPECT_EQ(first_entry(atom("<entry><title>Why &lt;br></title></entry>")).title, "Why <br>");
  const auto entry = first_entry(R"({"version": "1", "author": {"name": "Feed"}, "items": [
      {"id": 123456789012345678901234567890, "title": "\"1\" </p>", "summary": "<br>", "authors": {"name": "Own"}}]})");
  EXPECT_THAT((std::vector<std::string>{entry.id, entry.title, entry.summary, entry.author}),
              ElementsAre("123456789012345678901234567890", "\"1\" </p>", "<br>", "Own"));
}

TEST(Content, AJsonIdMayBeAnyNumberAndTheFirstOfTwoCounts) {
  for (const auto& [written, id] : Cases{{"7", "7"},
                                         {"1.50", "1.5"},
                                         {"007", "007"},
                                         {"1e999", "1e999"},
                                         {R"(1, "id": 2)", "1"}}) {
    EXPECT_EQ(first_entry(R"({"version": "1", "items": [{"title": "A", "id": )" +
                          std::string{written} + "}]}")
                  .id,
              id);
  }
}

TEST(Content, ReadsLinksInEverySpelling) {
  const auto disc =
      rss_entry("<link>magnet:?xt=1&amp;dn=a b</link><enclosure url='magnet:?xt=2'/>");
  EXPECT_EQ(disc.url, "magnet:?xt=1&dn=a%20b");
  EXPECT_EQ(disc.enclosures.at(0).url, "magnet:?xt=2");
  expect_html({{"<a href=magnet:?xt=1>a</a>", R"(<a href="magnet:?xt=1">a</a>)"}});
  EXPECT_EQ(rss_entry("<link>https://s.test/x/../y?a/../b#c</link>").url,
            "https://s.test/y?a/../b#c");
  const auto entry = first_entry(atom(
      "<entry><link href='/a' rel='http://www.iana.org/assignments/relation/alternate'/></entry>"));
  EXPECT_EQ(entry.url, "https://feeds.test/a");
}

TEST(Content, FindsImagesAndFeedsInLesserPlaces) {
  for (const std::string image : {"/a.png", "<url>/a.png</url>"}) {
    EXPECT_EQ(rss_entry("<image>" + image + "</image>").image_url, "https://feeds.test/a.png");
  }
  const std::string twitter = "<meta name=twitter:image content=/t>";
  EXPECT_EQ(find_images(twitter, sample_url, "").preview(), "https://feeds.test/t");
  EXPECT_EQ(find_images(twitter + "<meta name=og:image content=/o>", sample_url, "").preview(),
            "https://feeds.test/o");
  for (const std::string content : {"0; URL = '/new?a=1'", "5,/new?a=1"}) {
    const auto moved =
        parse_feed("<meta http-equiv=Refresh content=\"" + content + "\">", sample_url, "");
    EXPECT_THAT(moved.error().candidates, ElementsAre("https://feeds.test/new?a=1"));
  }
}

TEST(Content, Big5IncludesCantonese) {
  EXPECT_EQ(feed_in(rss("<title>\x9D\xEF</title>"), "text/xml; charset=big5").title, "嘅");
}

}  // namespace
}  // namespace serene
