#include "formats/lists/subscriptions.hpp"

#include "tests/formats/samples.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> listed(const std::string& bytes) {
  const auto urls = parse_subscriptions(bytes);
  if (!urls) return {urls.error().message};
  std::vector<std::string> lines;
  for (const auto& url : *urls) lines.push_back(std::to_string(url.line) + " " + url.text);
  return lines;
}

TEST(UrlList, IsReadAsPeopleSaveIt) {
  const std::string list = "# mine\r\n\r\n a.test/1 \rb.test/#2 # daily\nc.test/3\tA title";
  const auto expected = ElementsAre("3 a.test/1", "4 b.test/#2", "5 c.test/3");
  EXPECT_THAT(listed(list), expected);
  EXPECT_THAT(listed("\xEF\xBB\xBF" + list + "\n\u00A0\n"), expected);
  std::string wide;
  for (const char letter : list) wide += {letter, '\0'};
  EXPECT_THAT(listed("\xFF\xFE" + wide), expected);
  EXPECT_THAT(listed("\r\n"), ElementsAre("the file is empty"));
  EXPECT_THAT(listed(wide), ElementsAre(HasSubstr("save it as UTF-8")));
}

TEST(Opml, HasFoldersAndAttributesInAnyCase) {
  EXPECT_THAT(listed("<opml><body><outline text='folder'>" + repeated("<outline>", 100) +
                     "\n<OUTLINE XMLURL=' a '/>" + repeated("</outline>", 101) +
                     "\n<outline type='link' url='page'/><outline type='RSS' url='b'/>"
                     "\n<outline type='rss' text='no address'/></body></opml>"),
              ElementsAre("2 a", "3 b", "4 "));
}

TEST(Opml, IsRepairedWithItsLinesInPlace) {
  EXPECT_THAT(listed(R"(
    <?xml version="1.0"?><opml><!-- two
    lines --><body>
    <outline text="Q&A, the "best" show" xmlUrl="a?b=1&c=2"/>
    <outline text="see <a href="x">this</a> <3"
             xmlUrl="d"/>
    <outline xmlUrl="e"></body></opml>)"),
              ElementsAre("4 a?b=1&c=2", "5 d", "7 e"));
}

TEST(Opml, LosesNoOutlineInSilence) {
  EXPECT_THAT(listed("<opml><body><outline text='a', año='1' xmlUrl='a'/>\n"
                     "<outline type='rss' text='no end />\n<outline xmlUrl='b'/></body></opml>"),
              ElementsAre("1 a", "2 ", "3 b"));
  EXPECT_EQ(listed("<opml>" + repeated("<outline xmlUrl='a'>", 200) + "</opml>").size(), 200);
  EXPECT_THAT(listed("<opml>" + repeated("<outline xmlUrl='a'>", 300) + "</opml>"),
              ElementsAre(HasSubstr("256 levels of nesting")));
  EXPECT_THAT(listed(repeated("<opml><outline xmlUrl='a'/></opml>", 2)),
              ElementsAre(HasSubstr("after its end")));
}

TEST(Opml, RefusesHalfAFileAndOtherXml) {
  EXPECT_THAT(listed("<opml><body><outline xmlUrl='a'/>"), ElementsAre(HasSubstr("cut short")));
  EXPECT_THAT(listed(rss("")), ElementsAre(HasSubstr("<rss>")));
  EXPECT_EQ(parse_opml("a.test/feed").error().code, ErrorCode::bad_file);
}

TEST(Opml, ExportKeepsAPublishersTextAsText) {
  const auto outline = opml_outline("https://a.test/?a&b", "\"/><outline xmlUrl=\"x\x01", "");
  EXPECT_THAT(outline, HasSubstr(R"(text="&quot;/&gt;&lt;outline xmlUrl=&quot;x")"));
  EXPECT_THAT(listed(opml_start() + outline + opml_end()), ElementsAre("5 https://a.test/?a&b"));
}

TEST(Subscriptions, AJsonArrayIsNamedAsSuch) {
  EXPECT_TRUE(parse_subscriptions("[\n {\"url\": \"a.test\"}]")
                  .error()
                  .message.starts_with("it is a JSON array"));
}

}  // namespace
}  // namespace serene
