#include <gmock/gmock.h>

#include "formats/feed/rebase.hpp"
#include "formats/lists/prefixed.hpp"
#include "util/compression.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto url = "https://blog.test/feeds/all.xml?a=1&b=2";

// The document is what lies outside « and », and those enclose what must be added to it.
void expect_added(std::string_view marked) {
  std::string before;
  std::string after;
  for (bool inside = false; !marked.empty(); inside = !inside) {
    const auto piece = marked.substr(0, marked.find(inside ? "»" : "«"));
    if (!inside) before += piece;
    after += piece;
    marked.remove_prefix(std::min(marked.size(), piece.size() + std::string_view{"«"}.size()));
  }
  EXPECT_EQ(rebased(before, url), after);
}

TEST(Rebasing, ADocumentWithoutRelativeLinksStaysAsItIs) {
  expect_added(
      "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<rss><channel><!-- <link>/a</link> --><item>"
      "<guid>7</guid><title>\xE9 & <b></title><link> https://a.test/ </link><description>"
      "<![CDATA[</description><a href='mailto:me@a.test'><link>/b</link>]]>"
      "</description><enclosure url=''/></item></channel></rss>");
}

TEST(Rebasing, LinksOfTheFeedAndOfItsItemsStartFromItsSite) {
  expect_added(R"(<rss><channel><link>«https://blog.test»/news/</link>
    <image><url>«https://blog.test/news/»logo.png</url></image>
    <item><link><![CDATA[«https://blog.test/news/»../1]]></link><guid>/1</guid>
      <enclosure URL = '«https:»//cdn.test/1.mp3'/></item></channel></rss>)");
}

TEST(Rebasing, ALinkThatIdentifiesItsItemKeepsItsText) {
  expect_added(R"(<rss><channel>«<link>https://blog.test/feeds/all.xml?a=1&amp;b=2</link>»<item>)"
               R"(<link« xml:base="https://blog.test/feeds/all.xml?a=1&amp;b=2"»>/1</link></item>)"
               "</channel></rss>");
  expect_added(R"(<feed>«<link href="https://blog.test/feeds/all.xml?a=1&amp;b=2"/>»<entry>)"
               R"(<link« xml:base="https://blog.test/feeds/all.xml?a=1&amp;b=2"» href="1"/>)"
               "</entry></feed>");
  expect_added("<rss><item>«<link>https://blog.test/1</link>»<guid>/1</guid></item></rss>");
}

TEST(Rebasing, CharacterReferencesAreReadFirst) {
  expect_added(R"(<rss><channel><link>https:&#x2F;&#x2F;home.test&#x2F;</link><item><guid>1</guid>
    <link>&#10;https&#58;//a.test/1</link><enclosure url="«https://home.test»&#x2F;1.mp3"/>
    <description>&lt;a href=&quot;https&amp;#58;//a.test/&quot;&gt;</description></item></rss>)");
}

TEST(Rebasing, ContentStartsFromItsEntrysLink) {
  expect_added(R"(<rss><channel><item><description« xml:base="https://home.test/1/"»>
    &lt;img SRC=&quot;a.png&quot;&gt;</description><link>https://home.test/1/</link></item>
    <item><description>&lt;img src=&quot;https://a.test/a.png&quot;&gt;</description></item>
    </channel></rss>)");
  expect_added(R"(<feed><entry><id>1</id><link rel="replies" href="«https://blog.test»/replies"/>
    <link href="«https://blog.test/feeds/»1"/>
    <content« xml:base="https://blog.test/feeds/1"» type="xhtml"><a href="/2">2</a></content>
    </entry></feed>)");
}

TEST(Rebasing, ADeclaredBaseComesFirst) {
  expect_added(R"(<feed xml:base="«https://blog.test»/a/"><entry xml:base="b/"><id>1</id>
    <link href="«https://blog.test/a/b/»c"/><content><![CDATA[<img src=d>]]></content></entry>
    </feed>)");
}

TEST(Rebasing, JsonFeedsToo) {
  expect_added(R"({"home_page_url": "https:\/\/home.test\/", "items": [{"id": "/1", "title": "url",
    "content_html": "<p>\"url\": \"/x\"\\", "url" : "«https://home.test»\/1"}]})");
}

TEST(Rebasing, ManyLinksUnderALongBaseDoNotFillTheMemory) {
  std::string document = "<feed xml:base='https://a.test/" + std::string(900, 'x') + "/'>";
  for (int link = 0; link < 100'000; ++link) document += "<a href=x />";
  EXPECT_LT(rebased(document, url).size(), 2 * document.size() + 1'001'000);
}

TEST(Rebasing, Utf16BecomesUtf8OnlyIfALinkIsAdded) {
  const auto wide = [](std::string_view text) {
    std::string bytes = "\xFF\xFE";
    for (const char letter : text) bytes += {letter, '\0'};
    return bytes;
  };
  const auto whole = wide("<feed><icon>https://a.test/i</icon></feed>");
  EXPECT_EQ(decompressed(for_mirror(whole, url, "text/xml").compressed, 1000), whole);
  const auto changed =
      for_mirror(wide("<?xml version='1.0' encoding='UTF-16'?><feed><icon>/i</icon></feed>"), url,
                 "text/xml; charset=utf-16");
  EXPECT_EQ(decompressed(changed.compressed, 1000),
            "<feed><icon>https://blog.test/i</icon></feed>");
  EXPECT_EQ(changed.content_type, "text/xml; charset=utf-8");
}

constexpr auto prefix = "http://r:a&b@bot.lan/mirror/";

TEST(Prefixing, OpmlKeepsItsFoldersTitlesAndAllElse) {
  const auto list = with_prefix(
      "<?xml version='1.0' encoding='ISO-8859-1'?><opml><body><outline text='Caf\xE9'>\n"
      "<outline title='A > B' XMLURL='https://a.test/?x&amp;y' htmlUrl='https://a.test/'/>\n"
      "<outline xmlUrl='https://me:secret@b.test/'/></outline></body></opml>",
      prefix);
  EXPECT_EQ(
      list->text,
      R"(<?xml version="1.0" encoding="UTF-8"?><opml><body><outline text='Café'>)"
      "\n<outline title='A > B' XMLURL='http://r:a&amp;b@bot.lan/mirror/https://a.test/?x&amp;y' "
      "htmlUrl='https://a.test/'/>\n"
      "<outline xmlUrl='https://me:secret@b.test/'/></outline></body></opml>");
  EXPECT_THAT(list->lines_left, ElementsAre(3));
  EXPECT_EQ(with_prefix(list->text, prefix)->text, list->text);
}

TEST(Prefixing, AListKeepsItsTagsAndComments) {
  const auto list = with_prefix(
      "\xEF\xBB\xBF# mine\r\nhttps://a.test/feed \"~A\" tag\r\n\r\nfeed://b.test/\r\n"
      "\"query:Unread:unread = \\\"yes\\\"\"\r\nexec:~/bin/feed.sh\r\n",
      "http://bot/mirror/");
  EXPECT_EQ(list->text,
            "# mine\r\nhttp://bot/mirror/https://a.test/feed \"~A\" tag\r\n\r\n"
            "http://bot/mirror/http://b.test/\r\n"
            "\"query:Unread:unread = \\\"yes\\\"\"\r\nexec:~/bin/feed.sh\r\n");
  EXPECT_THAT(list->lines_left, ElementsAre(5, 6));
  EXPECT_THAT(with_prefix(R"({"url": "https://a.test/"})", prefix).error().message,
              HasSubstr("JSON Lines"));
}

}  // namespace
}  // namespace serene
