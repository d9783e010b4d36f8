#include "formats/html/page.hpp"
#include "formats/http/image_shape.hpp"
#include "formats/lists/subscriptions.hpp"
#include "tests/formats/samples.hpp"

// What particular publishers and programs write, and other readers have got wrong.
namespace serene {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

std::vector<std::string> urls_of(const auto& things) {
  std::vector<std::string> urls;
  urls.reserve(things.size());
  for (const auto& each : things) urls.push_back(each.url);
  return urls;
}

TEST(Habits, ADescriptionWithNoKnownElementKeepsEveryWord) {
  for (const std::string text :
       {"When x<y we swap them", "For 0<p<1 it holds. If q>2 not", "See <changelog>",
        "If a<b and c>d", "If a<b then n=2", "Write <?php echo 1; ?> first",
        "Mail <jo@kiln.example>", "A List<String> grows"}) {
    EXPECT_EQ(rss_entry("<description><![CDATA[" + text + "]]></description>").summary, text);
  }
  EXPECT_EQ(rss_entry("<description>See &lt;changelog&gt;\nNext</description>").content_html,
            "See &lt;changelog&gt;<br>Next");
  for (const std::string text :
       {"a<br>b", "<P>a b", "a <x>b</x>", "a b <a href='/c", "a <!-- c --> b"})
    EXPECT_EQ(rss_entry("<description><![CDATA[" + text + "]]></description>").summary, "a b");
}

TEST(Habits, SeveralPicturesAreEnclosuresAndTheSizesOfOneAreNot) {
  const auto picture = [](const std::string& url, int width) {
    return "<media:content medium='image' url='" + url + "' width='" + std::to_string(width) +
           "'/>";
  };
  const auto sizes = "<media:group>" + picture("/s", 200) + picture("/l", 900) + "</media:group>";
  EXPECT_THAT(urls_of(rss_entry(picture("/a", 400) + picture("/b", 400) + sizes).enclosures),
              ElementsAre("https://feeds.test/a", "https://feeds.test/b", "https://feeds.test/l"));
  EXPECT_THAT(rss_entry(sizes).enclosures, IsEmpty());
  EXPECT_THAT(rss_entry(picture("/a?w=1", 140) + picture("/a?w=2", 460)).enclosures, IsEmpty());
}

TEST(Habits, ATinyPictureIsTheImageOnlyIfThereIsNoLargerOne) {
  const std::string tiny = "<media:thumbnail url='/tiny' width='72' height='72'/>";
  const auto text = [](const std::string& html) {
    return "<description><![CDATA[" + html + "]]></description>";
  };
  for (const auto& [item, image] :
       Cases{{tiny + text("<img src=/large width=640>"), "large"},
             {text("<img src=/avatar width=48><img src=/large>"), "large"},
             {tiny + "<enclosure url='/large' type='image/png'/>", "large"},
             {tiny + text("<img src=/avatar width=48>"), "tiny"},
             {"<media:thumbnail url='/fair' width='320'/>" + text("<img src=/large>"), "fair"}}) {
    EXPECT_EQ(rss_entry(item).image_url, "https://feeds.test/" + image);
  }
}

TEST(Habits, PodloveChaptersAreRead) {
  const auto podcast =
      rss_entry(
          "<title>a</title><c:chapters xmlns:c='http://podlove.org/simple-chapters'>"
          "<c:chapter start='0' title='Hello'/><c:chapter start='soon' title='x'/>"
          "<c:chapter start='01:02:03.5' title='Q &amp; A'/></c:chapters>")
          .podcast.value();
  EXPECT_THAT(podcast.chapters, ElementsAre(Field(&Chapter::start_seconds, 0),
                                            Field(&Chapter::start_seconds, 3723.5)));
  EXPECT_EQ(podcast.chapters.at(1).title, "Q & A");
}

TEST(Habits, AFeedOfAGeneralTypeIsACandidateAfterTheOthers) {
  const auto link = [](const std::string& type, const std::string& url) {
    return "<link rel=alternate type='" + type + "' href='" + url + "'>";
  };
  const auto page = "<html>" + link("application/json", "/wp-json/wp/v2/pages/2") +
                    link("text/xml", "/oembed?url=a") + link("application/json", "/feed.json") +
                    link("text/xml", "/old.xml") + link("application/rss+xml", "/rss");
  const Headers headers{
      {"Link",
       R"(</wp-json/>; rel="https://api.w.org/", </atom>; rel=alternate; type="application/atom+xml")"}};
  EXPECT_THAT(parse_feed(page, sample_url, "text/html", headers).error().candidates,
              ElementsAre("https://feeds.test/rss", "https://feeds.test/atom",
                          "https://feeds.test/feed.json", "https://feeds.test/old.xml"));
}

TEST(Habits, ARedirectDocumentNamesACandidate) {
  EXPECT_THAT(parse_feed("<redirect><newLocation> https://new.test/feed </newLocation></redirect>",
                         sample_url, "")
                  .error()
                  .candidates,
              ElementsAre("https://new.test/feed"));
}

TEST(Habits, AnOgImageThatIsNoPictureIsMissing) {
  for (const std::string url : {"https://site.test/", "https://site.test", "https://site.test/post",
                                "https://site.testhttps://site.test/a.jpg",
                                "https://site.test/https://site.test/a.jpg", "undefined"}) {
    const auto page =
        "<meta property=og:image content='" + url + "'><meta name=twitter:image content=/t>";
    EXPECT_EQ(find_images(page, "https://site.test/post", "").preview(), "https://site.test/t")
        << url;
  }
}

TEST(Habits, NewsboatsTagsAreNoPartOfAUrl) {
  const auto list =
      parse_subscriptions("https://a.test/feed news \"~My name\"\nhttps://b.test/feed tech\n")
          .value();
  EXPECT_THAT(list, ElementsAre(Field(&ListedUrl::text, "https://a.test/feed"),
                                Field(&ListedUrl::text, "https://b.test/feed")));
  EXPECT_EQ(list.at(0).title, "My name");
  EXPECT_TRUE(parse_subscriptions("https://b.test/feed tech").value().at(0).ambiguous);
  EXPECT_EQ(parse_subscriptions("https://b.test/a.xml tech").value().at(0).text,
            "https://b.test/a.xml");
  EXPECT_FALSE(parse_subscriptions("https://b.test/my feed.xml").value().at(0).ambiguous);
}

TEST(Habits, ABannerIsKnownByItsHeaderInEachFormat) {
  // Each is 80 high, and as wide as `width` says in one byte.
  const auto images = [](char width) {
    const std::string w{width};
    const auto svg =
        "<svg stroke-width='1' viewBox='0 0 " + std::to_string(width & 0xFF) + " 80'/>";
    return std::vector{"\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\0"s + w + "\0\0\0P"s,
                       "GIF89a" + w + "\0P\0\0\0\0\0\0\0"s,
                       "\xFF\xD8\xFF\xE0\0\4ab\xFF\xC0\0\x11\x08\0P\0"s + w,
                       "RIFF\0\0\0\0WEBPVP8X\0\0\0\0\0\0\0\0"s + w + "\0\0P\0\0"s,
                       "BM" + std::string(16, '\0') + w + "\0\0\0P\0\0\0"s,
                       "\0\0\0\0ftypavif\0\0\0\0ispe\0\0\0\0\0\0\0"s + w + "\0\0\0P"s,
                       svg};
  };
  for (const auto& image : images('\xF0')) EXPECT_TRUE(is_oblong(image)) << image;
  for (const auto& image : images('Z')) EXPECT_FALSE(is_oblong(image)) << image;
}

}  // namespace
}  // namespace serene
