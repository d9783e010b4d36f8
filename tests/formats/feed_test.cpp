#include "formats/text/date.hpp"
#include "tests/formats/samples.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Rss, FillsEveryField) {
  const auto feed = feed_in(rss(R"(
    <title>Tides &amp; Times</title><link>https://site.test/</link>
    <image><url>/logo.png</url><title>Logo</title></image>
    <item>
      <title>Spring tide</title><link>https://site.test/1#top</link>
      <guid isPermaLink="false">one</guid><author>me@site.test (The Editor)</author>
      <pubDate>Tue, 03 Mar 2026 10:00:00 +0100</pubDate>
      <description>&lt;p&gt;High&lt;/p&gt;water</description>
      <content:encoded><![CDATA[<p>Very <b>high</b></p>]]></content:encoded>
      <enclosure url="https://site.test/1.mp3" type="audio/mpeg" length="12"/>
    </item>)"),
                            "text/html");
  EXPECT_EQ(feed.format, "rss");
  EXPECT_EQ(feed.title, "Tides & Times");
  EXPECT_EQ(feed.site_url, "https://site.test/");
  EXPECT_EQ(feed.icon_url, "https://feeds.test/logo.png");
  EXPECT_THAT(feed.warnings, IsEmpty());
  const auto entry = entries_of(feed).at(0);
  EXPECT_EQ(entry.id, "one");
  EXPECT_EQ(entry.url, "https://site.test/1#top");
  EXPECT_EQ(entry.title, "Spring tide");
  EXPECT_EQ(entry.author, "The Editor");
  EXPECT_EQ(shown(entry.published), "2026-03-03T09:00:00Z");
  EXPECT_EQ(entry.summary, "High water");
  EXPECT_EQ(entry.content_html, "<p>Very <b>high</b></p>");
  EXPECT_EQ(entry.enclosures.at(0).fields(),
            std::tuple("https://site.test/1.mp3", "audio/mpeg", 12U));
}

TEST(Rss, ReadsRdfWhateverThePrefixes) {
  const auto feed = feed_in(R"(
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
             xmlns:r="http://purl.org/rss/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/">
      <r:channel><r:title>Old</r:title></r:channel>
      <r:item rdf:about="urn:1"><d:creator>Desk</d:creator><d:date>2026-01-02</d:date></r:item>
    </rdf:RDF>)");
  EXPECT_EQ(feed.format, "rdf");
  EXPECT_EQ(feed.title, "Old");
  const auto entry = entries_of(feed).at(0);
  EXPECT_EQ(entry.id, "urn:1");
  EXPECT_EQ(entry.author, "Desk");
  EXPECT_EQ(shown(entry.published), "2026-01-02T00:00:00Z");
}

TEST(Rss, TakesAGuidForTheLinkOnlyIfItIsOne) {
  EXPECT_EQ(rss_entry("<guid>https://site.test/1</guid>").url, "https://site.test/1");
  EXPECT_EQ(rss_entry("<guid isPermaLink='false'>https://site.test/1</guid>").url, "");
  EXPECT_EQ(rss_entry("<guid>1234</guid>").url, "");
  EXPECT_EQ(rss_entry("<title>a</title><link>javascript:alert(1)</link>").url, "");
}

TEST(Rss, TellsMarkupInATitleFromAngleBrackets) {
  for (const auto& [written, title] : Cases{{"Vec&lt;T&gt; explained", "Vec<T> explained"},
                                            {"&lt;b&gt;Bold&lt;/b&gt; move", "Bold move"},
                                            {"An <em>inline</em> tag", "An inline tag"},
                                            {"Q&amp;amp;A &amp;#8211; two", "Q&A – two"},
                                            {" Two\n lines &amp;", "Two lines &"}}) {
    EXPECT_EQ(rss_entry("<title>" + written + "</title>").title, title);
  }
}

TEST(Rss, R9_ReadsPollHints) {
  const auto hints = feed_in(rss("<ttl>90</ttl><skipHours><hour>3</hour><hour>24</hour></skipHours>"
                                 "<skipDays><day>Monday</day></skipDays>"))
                         .hints;
  EXPECT_EQ(hints.fields(), std::tuple(Duration{90min}, 0b1001U, 0b10));
  EXPECT_EQ(feed_in(rss("<sy:updatePeriod>daily</sy:updatePeriod>"
                        "<sy:updateFrequency>4</sy:updateFrequency>"))
                .hints.interval,
            6h);
}

TEST(Atom, FillsEveryField) {
  const auto feed = feed_in(atom(R"(
    <title type="html">&lt;i&gt;Log&lt;/i&gt;</title><author><name>Desk</name></author>
    <link rel="self" href="feed.xml"/><link href="/"/><logo>logo.png</logo><icon>icon.png</icon>
    <entry>
      <id>urn:1</id><title type="text">&lt;b&gt;a&lt;/b&gt;</title>
      <link rel="enclosure" href="1.ogg"/><link type="application/pdf" href="1.pdf"/><link href="1"/>
      <published>2026-01-02T03:04:05Z</published><updated>2026-01-03T00:00:00-01:00</updated>
      <content type="xhtml"><x:p xmlns:x="http://www.w3.org/1999/xhtml">1 &lt;b<x:br/>2</x:p></content>
      <source><title>Elsewhere</title></source>
    </entry>)"));
  EXPECT_EQ(feed.title, "Log");
  EXPECT_EQ(feed.site_url, "https://feeds.test/");
  EXPECT_EQ(feed.icon_url, "https://feeds.test/blog/icon.png");
  const auto entry = entries_of(feed).at(0);
  EXPECT_EQ(entry.url, "https://feeds.test/blog/1");
  EXPECT_EQ(entry.title, "<b>a</b>");
  EXPECT_EQ(entry.author, "Desk");
  EXPECT_EQ(shown(entry.published), "2026-01-02T03:04:05Z");
  EXPECT_EQ(shown(entry.updated), "2026-01-03T01:00:00Z");
  EXPECT_EQ(entry.content_html, "<p>1 &lt;b<br>2</p>");
  EXPECT_EQ(entry.enclosures.at(0).url, "https://feeds.test/blog/1.ogg");
}

TEST(Atom, ReadsVersion03) {
  const auto entry = first_entry(R"(<feed version="0.3" xmlns="http://purl.org/atom/ns#"><entry>
    <issued>2004-05-06T07:08:09Z</issued>
    <content type="text/html" mode="base64">PGI+aGk8L2I+</content></entry></feed>)");
  EXPECT_EQ(shown(entry.published), "2004-05-06T07:08:09Z");
  EXPECT_EQ(entry.content_html, "<b>hi</b>");
}

TEST(JsonFeed, FillsEveryFieldAndForgivesWrongTypes) {
  const auto feed = feed_in(R"({"version": "https://jsonfeed.org/version/1.1", "title": "J",
    "icon": "big.png", "favicon": "small.png", "authors": [{"name": "Desk"}], "items": [7,
      {"id": 12, "url": "/12", "title": null, "content_text": "a <b>\nc", "image": "12.png",
       "date_published": "2026-01-02T03:04:05Z", "attachments": [{"url": "12.mp3"}]}]})");
  EXPECT_EQ(feed.format, "json");
  EXPECT_EQ(feed.icon_url, "https://feeds.test/blog/small.png");
  const auto entry = entries_of(feed).at(0);
  EXPECT_EQ(entry.id, "12");
  EXPECT_EQ(entry.url, "https://feeds.test/12");
  EXPECT_EQ(entry.author, "Desk");
  EXPECT_EQ(shown(entry.published), "2026-01-02T03:04:05Z");
  EXPECT_EQ(entry.content_html, "a &lt;b&gt;<br>c");
  EXPECT_EQ(entry.image_url, "https://feeds.test/blog/12.png");
  EXPECT_EQ(entry.enclosures.at(0).url, "https://feeds.test/blog/12.mp3");
}

TEST(Links, ResolveByXmlBaseThenTheFeedAndInContentThenTheEntry) {
  const std::string content = "<description>&lt;a href='b'&gt;x&lt;/a&gt;</description></item>";
  const auto entries =
      entries_of(feed_in(rss("<item xml:base='/base/'><link>post/a</link>" + content +
                             "<item><link>post/a</link>" + content + "<item>" + content)));
  EXPECT_EQ(entries.at(0).url, "https://feeds.test/base/post/a");
  EXPECT_EQ(entries.at(0).content_html, R"(<a href="https://feeds.test/base/b">x</a>)");
  EXPECT_EQ(entries.at(1).url, "https://feeds.test/blog/post/a");
  EXPECT_EQ(entries.at(1).content_html, R"(<a href="https://feeds.test/blog/post/b">x</a>)");
  EXPECT_EQ(entries.at(2).content_html, R"(<a href="https://feeds.test/blog/b">x</a>)");
}

TEST(Images, P4_ComeFromWhereverTheFeedHasOne) {
  for (const auto* item : {
           "<media:content url='/small.png' width='9'/><media:content url='/it.png' width='99'/>",
           "<media:group><media:content url='/v' type='application/x-shockwave-flash' width='9'/>"
           "<media:thumbnail url='/it.png'/></media:group>",
           "<enclosure url='/a.mp3' type='audio/mpeg'/><enclosure url='/it.png'/>",
           "<itunes:image href='/it.png'/>",
           "<description><img src='/t.gif' width='1'/><img class='wp-smiley' src='/s.png'/>"
           "<img src='data:image/gif;base64,AA' data-src='/it.png'/></description>",
       }) {
    EXPECT_EQ(rss_entry(item).image_url, "https://feeds.test/it.png") << item;
  }
  EXPECT_EQ(rss_entry("<media:content url='/a.mp4' medium='video'/>").image_url, "");
}

TEST(Charsets, LabelIsTheMarkThenHttpThenTheDeclarationThenUtf8) {
  const auto titled = [](const std::string& label, const std::string& title) {
    return "<?xml version='1.0' encoding='" + label + "'?>" + rss("<title>" + title + "</title>");
  };
  EXPECT_EQ(feed_in("\xEF\xBB\xBF" + titled("koi8-r", "é"), "text/xml; charset=latin1").title, "é");
  EXPECT_EQ(feed_in(titled("utf-8", "\xE9"), "text/xml; Charset=\"latin1\"; charset=x").title, "é");
  EXPECT_EQ(feed_in(titled("windows-1251", "\xE0"), "text/xml; charset=unheard-of").title, "а");
  EXPECT_EQ(feed_in(rss("<title>é</title>"), "text/xml").title, "é");
  EXPECT_EQ(feed_in(titled("ISO-8859-1", "\x93\x80\x94")).title, "“€”");
  for (const auto* label : {"gb2312", "x-gbk", "chinese"}) {
    EXPECT_EQ(feed_in(titled(label, "\x81\x40")).title, "丂") << label;
  }
  EXPECT_EQ(feed_in(titled("x-cp1251", "\xE0")).title, "а");
  EXPECT_EQ(feed_in(titled("Shift_JIS", "\x93\xFA")).title, "日");
  EXPECT_EQ(feed_in(titled("UTF-16", "é")).title, "é");

  std::string wide = "\xFF\xFE";
  for (const char letter : titled("UTF-16", "\xE9")) wide += {letter, '\0'};
  EXPECT_EQ(feed_in(wide).title, "é");

  const auto damaged = feed_in(titled("utf-8", "a\xE9z"));
  EXPECT_EQ(damaged.title, "a\uFFFDz");
  EXPECT_THAT(damaged.warnings, ElementsAre("some bytes are not valid UTF-8"));
}

TEST(Dates, AreReadAsFeedsAndHttpSpellThem) {
  for (const auto* text : {"Tue, 03 Mar 2026 14:05:00 GMT",
                           "Tuesday, 03-Mar-26 14:05:00 GMT",
                           "Tue Mar  3 14:05:00 2026",
                           "2026-03-03T14:05:00.123Z",
                           "2026-03-03t19:35+05:30",
                           "20260303T140500Z",
                           "2026/3/3 14:05",
                           "tue, 3 march 2026 09:05 est",
                           "March 3rd, 2026 at 2:05 p.m.",
                           "Tue Mar 03 2026 15:05:00 GMT+0100 (Central European Time)",
                           "3 Mar 2026 09:05 (EST)",
                           "Di, 03 Mär 2026 15:05:00 +0100",
                           "mar, 03 mars 2026 14:05:00",
                           "03.03.2026 14:05",
                           "2026年3月3日 午後2:05",
                           "1772546700",
                           "1772546700000",
                           "20260303140500",
                           "Mar 3, 2026, 2:05\u202FPM",
                           "3\u00A0Mar 2026 09:05 \u22120500",
                           "2026-03-03 15:05 Europe/Paris",
                           "3 Mar 2026 14:05:00 0000",
                           "3 Mar 2026 15:05:00:000 + 0100"}) {
    EXPECT_EQ(shown(parse_date(text)), "2026-03-03T14:05:00Z") << text;
  }
  EXPECT_EQ(shown(parse_date("2026-07-01 12:00 America/New_York")), "2026-07-01T16:00:00Z");
  EXPECT_EQ(shown(parse_date("2026-03-03+01:00")), "2026-03-03T00:00:00Z");
  EXPECT_EQ(shown(parse_date("mar, 15 dic 2026")), "2026-12-15T00:00:00Z");
  EXPECT_EQ(shown(parse_date("12/31/2026 12:30 AM")), "2026-12-31T00:30:00Z");
}

TEST(Dates, AreNeverGuessed) {
  for (const auto* text :
       {"", "0", "-1", "yesterday", "01/02/2026", "2026-02-30", "March 2026", "3 Mar 2026 25:00",
        "3 Mar 2026 10:00 IST", "0001-01-01T00:00:00Z", "3 Xyz 2026", "2026-03-03T10:00+99:00",
        "10:00", "Mar, 3 Xyz 2026", "2026-03-03 10:00 No/Where"}) {
    EXPECT_EQ(shown(parse_date(text)), "null") << text;
  }
}

}  // namespace
}  // namespace serene
