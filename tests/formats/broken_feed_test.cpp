#include <fmt/core.h>

#include "model/promises.hpp"
#include "tests/formats/samples.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal(std::string_view bytes) {
  const auto feed = parse_feed(std::string{bytes}, sample_url, "application/rss+xml");
  if (feed) return "accepted";
  return fmt::format("{}: {}", name_of(feed.error().code), feed.error().message);
}

TEST(Repair, ReadsEverydayFaultsWithAWarning) {
  const auto titled = [](const std::string& title) { return rss("<title>" + title + "</title>"); };
  for (const auto& [bytes, title] :
       Cases{{titled("a\x08z&#11;"), "az"},
             {titled("caf&eacute;&nbsp;&unknown;"), "café\u00A0&unknown;"},
             {titled("&lpar;&zcaron;&rpar;"), "(ž)"},
             {titled("Q&A ?a=1&copy=2"), "Q&A ?a=1&copy=2"},
             {titled("1 < 2 <3 ]]> <me@a.test>"), "1 < 2 <3 ]]> <me@a.test>"},
             {titled("&#55357;&#56832;"), "😀"},
             {titled("a<br>b <b>c</i>"), "a b c"},
             {titled("<![CDATA[a&b]]> &"), "a&b &"},
             {"\n<?xml version='1.0'?>" + titled("a"), "a"},
             {"<br /><b>Warning</b>: on line 3\n" + titled("a"), "a"},
             {"<html><body>" + titled("a") + "</body></html>", "a"},
             {titled("a") + "<script>track()</script>", "a"},
             {"<!DOCTYPE rss [<!ENTITY me 'a'>]>" + titled("&me; &"), "a &"},
             {"<rss a=1 a='2' b><channel><TITLE>a</title></channel></rss>", "a"}}) {
    const auto feed = feed_in(bytes);
    EXPECT_EQ(feed.title, title);
    EXPECT_THAT(feed.warnings, ElementsAre(HasSubstr("repaired"))) << bytes;
  }
}

TEST(Repair, KeepsItemsThatWereLeftOpen) {
  EXPECT_EQ(feed_in(rss("<item><title>a</title><item><title>b</title>")).items.size(), 2);
}

TEST(Repair, OneFaultSwallowsNoOtherFieldOrItem) {
  for (const std::string faulty :
       {"<atom:link rel='self' href='x'><item><title>a</title><link>/a</link></item>",
        "<image><url>x</url><item><title>a</title><link>/a</link></item>",
        "<item><enclosure url='x'>\n<title>a</title><link>/a</link></item>",
        "<item><enclosure url='x', type='y' / ><title>a</title><link>/a</link></item>",
        "<item><title>a<link>/a</link></item>",
        "<item><description><a href=\"x>y</description><title>a</title><link>/a</link></item>"}) {
    const auto entries = entries_of(feed_in(rss(faulty + "<item><title>b</title></item>")));
    ASSERT_EQ(entries.size(), 2) << faulty;
    EXPECT_EQ(entries[0].title + entries[1].title, "ab") << faulty;
    EXPECT_EQ(entries[0].url, "https://feeds.test/a") << faulty;
  }
}

TEST(Repair, ReadsACdataSectionInsideAnother) {
  EXPECT_EQ(
      rss_entry("<description><![CDATA[<script>//<![CDATA[\nx//]]></script>a]]></description>")
          .summary,
      "a");
}

TEST(Repair, ReadsJsonWithJunkAroundItAndHalfAnEmoji) {
  EXPECT_EQ(feed_in("\n\uFEFF"
                    R"({"items": [], "title": "\ud83d\ude00 \\ud83d \ud83d"} <!-- cached -->)")
                .title,
            "😀 \\ud83d \uFFFD");
}

TEST(Repair, KnowsTheEntitiesOfNetscapesDtd) {
  EXPECT_EQ(feed_in("<!DOCTYPE rss SYSTEM 'rss-0.91.dtd'>" + rss("<title>&eacute;</title>")).title,
            "é");
}

TEST(Oddities, ItemsAreFoundWhereverTheyWerePut) {
  const std::string item = "<item><title>a</title></item>";
  EXPECT_EQ(feed_in(rss("<item><guid>1</guid>" + item + "</item></channel><channel>" + item))
                .items.size(),
            3);
  EXPECT_EQ(first_entry("<entry xmlns='http://www.w3.org/2005/Atom'><id>1</id></entry>").id, "1");
}

TEST(Oddities, LinksAndEnclosuresAreReadAsTheyWereMeant) {
  EXPECT_EQ(rss_entry("<link><![CDATA[\u00A0http://a.test/?a&amp;b\u200B]]></link>").url,
            "http://a.test/?a&b");
  for (const std::string file :
       {"<enclosure>/a.jpg</enclosure>",
        "<enclosure href='/a.jpg' type='application/octet-stream'/>",
        "<enc:enclosure rdf:resource='/a.jpg' enc:type='IMAGE/JPEG'/>",
        "<description><img src='/b' style='width: 1px'/><img src='/c' style='display:none'/>"
        "<img src='/a.jpg' style='border-width:1px; width:20em'/></description>"}) {
    EXPECT_EQ(rss_entry(file).image_url, "https://feeds.test/a.jpg") << file;
  }
}

TEST(Oddities, MarkupIsToldFromTextAboutMarkup) {
  EXPECT_EQ(rss_entry("<title><![CDATA[<Suspense /> </3]]></title>").title, "<Suspense /> </3");
  EXPECT_EQ(rss_entry("<title><![CDATA[a<BR />b]]></title>").title, "a b");
  for (const auto& [xhtml, html] : Cases{{"<![CDATA[<b>a</b>]]>", "<b>a</b>"},
                                         {"&lt;i><b>a</b>&lt;i>", "&lt;i&gt;<b>a</b>&lt;i&gt;"}}) {
    EXPECT_EQ(first_entry(atom("<entry><content type='xhtml'>" + xhtml + "</content></entry>"))
                  .content_html,
              html);
  }
}

TEST(Refusal, R7_EveryTruncationFails) {
  for (const auto& whole :
       {rss("<item a='1'><!-- </rss> --><title>a &amp; <![CDATA[</rss>]]></title></item>"),
        rss("<item><title>already & broken</title></item>"), atom("<entry><id>1</id></entry>"),
        std::string{R"({"version": "https://jsonfeed.org/version/1", "items": [{"id": "1"}]})"}}) {
    EXPECT_EQ(refusal(whole), "accepted");
    for (std::size_t length = 0; length < whole.size(); ++length) {
      EXPECT_THAT(refusal(whole.substr(0, length)), HasSubstr("not_a_feed")) << length;
    }
  }
}

TEST(Refusal, NamesWhatTheBodyIs) {
  for (const auto& [bytes, cause] : Cases{{" \n", "empty"},
                                          {"Forbidden", "no format"},
                                          {"<error/>", "<error>"},
                                          {"\x1F\x8B\x08", "gzip"},
                                          {"<opml><head/><body/></opml>", "OPML"},
                                          {R"({"error": 1})", "not JSON Feed"},
                                          {"<rss><channel><link>a", "cut short"},
                                          {"<html><p>" + rss("") + "</html>", "HTML page"}}) {
    EXPECT_THAT(refusal(bytes), HasSubstr(cause));
  }
}

TEST(Refusal, ListsTheFeedsThatAPageAnnounces) {
  const auto feed = parse_feed(R"(<!doctype html><base href="/site/"><title>Home</title>
    <link rel="stylesheet" href="a.css"><link rel="alternate" hreflang="es" href="es">
    <LINK REL="Alternate" TYPE="application/rss+xml" HREF="rss?a=1&amp;b=2">
    <link rel="alternate" type="application/json" href="/wp-json/wp/v2/pages/2">
    <link rel="alternate home" type="application/feed+json" href="//other.test/feed.json">)",
                               sample_url, "text/html");
  ASSERT_FALSE(feed);
  EXPECT_EQ(feed.error().code, ErrorCode::not_a_feed);
  EXPECT_THAT(feed.error().candidates,
              ElementsAre("https://feeds.test/site/rss?a=1&b=2", "https://other.test/feed.json"));
}

TEST(Limits, R16_NestingIsBounded) {
  const auto nested = [](std::size_t depth) {
    return rss(repeated("<a>", depth - 2) + repeated("</a>", depth - 2));
  };
  EXPECT_EQ(refusal(nested(256)), "accepted");
  for (const auto& bytes : {nested(257), "junk" + nested(257),
                            "{\"items\":" + repeated("[", 300) + repeated("]", 300) + "}"}) {
    EXPECT_THAT(refusal(bytes), testing::ContainsRegex("too_large.*256 levels"));
  }
}

TEST(Limits, R16_EntitiesNeitherExplodeNorLoadFiles) {
  std::string doctype = "<!DOCTYPE rss [<!ENTITY e0 'text'>";
  for (int level = 1; level < 10; ++level) {
    doctype +=
        fmt::format("<!ENTITY e{} '{}'>", level, repeated(fmt::format("&e{};", level - 1), 10));
  }
  EXPECT_THAT(refusal(doctype + "]>" + rss("<title>&e9;</title>")),
              testing::ContainsRegex("too_large.*entities"));
  const std::string external = "<!DOCTYPE rss [<!ENTITY file SYSTEM '" __FILE__ "'>]>";
  EXPECT_EQ(feed_in(external + rss("<title>a&file;z</title>")).title, "az");
}

TEST(Limits, R16_AHugePodcastIsReadWholeAndALargerBodyIsNot) {
  const auto episode = "<item><description>" + std::string(5200, 'x') + "</description></item>";
  EXPECT_EQ(feed_in(rss(repeated(episode, 5000))).items.size(), 5000);
  EXPECT_THAT(refusal(std::string(promised::feed_bytes + 1, ' ')), HasSubstr("50 MB"));
}

TEST(Limits, R16_AChainOfEntitiesIsRefusedBeforeItIsExpanded) {
  const auto chained = [](int length) {
    std::string feed = "<!DOCTYPE rss [<!ENTITY e0 'end'>";
    for (int link = 1; link < length; ++link) {
      feed += "<!ENTITY e" + std::to_string(link) + " '&e" + std::to_string(link - 1) + ";'>";
    }
    feed += "]>" + rss("<title>&e" + std::to_string(length - 1) + ";</title>");
    return parse_feed(feed, "https://site.test/", "");
  };
  EXPECT_EQ(chained(512).value().title, "end");
  for (const int length : {513, 30'000}) {
    const auto refusal = chained(length);
    ASSERT_FALSE(refusal);
    EXPECT_EQ(refusal.error().message,
              "the feed is too large: its XML has more than 512 entity declarations");
  }
}

TEST(Limits, ADocumentIsTheSameWhereverItsPiecesEnd) {
  // Four-byte characters in GB18030 become surrogate pairs, here at every offset of ICU's buffer.
  const auto text = repeated("a\x94\x39\xFC\x36", 500'000);
  const auto feed =
      parse_feed(rss("<item><guid>1</guid><description>" + text + "</description></item>"),
                 "https://site.test/", "text/xml; charset=gb18030")
          .value();
  ASSERT_EQ(feed.items.size(), 1);
  EXPECT_TRUE(feed.items.front().summary.text == repeated("a😀", 500'000));
}

}  // namespace
}  // namespace serene
