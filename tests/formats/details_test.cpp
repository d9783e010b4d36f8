#include <gmock/gmock.h>

#include "formats/feed/podcast.hpp"
#include "tests/formats/samples.hpp"

namespace serene {
namespace {

using testing::ElementsAre;

std::vector<std::string> authors_of(const Entry& entry) {
  std::vector<std::string> authors;
  authors.reserve(entry.authors.size());
  for (const auto& author : entry.authors) authors.push_back(author.name + "|" + author.url);
  return authors;
}

TEST(Details, ComeFromRss) {
  const auto feed =
      feed_in(rss(R"(<item><category>A &amp; B</category><category>A &amp; B</category>
      <itunes:keywords>c, d</itunes:keywords><dc:creator>One</dc:creator><dc:creator>Two</dc:creator>
      <author>one@a.test</author><comments>/talk</comments>
      <feedburner:origLink>https://a.test/1</feedburner:origLink></item>
      <description>&lt;p>All about it&lt;/p></description><language>pt_BR</language>
      <image><url>/logo.png</url></image>)"));
  EXPECT_EQ(feed.details.description, "All about it");
  EXPECT_EQ(feed.details.image_url, "https://feeds.test/logo.png");
  const auto entry = entries_of(feed).at(0);
  EXPECT_THAT(entry.tags, ElementsAre("A & B", "c", "d"));
  EXPECT_THAT(authors_of(entry), ElementsAre("One|", "Two|"));
  EXPECT_EQ(entry.language, "pt-BR");
  EXPECT_EQ(entry.comments_url, "https://feeds.test/talk");
  EXPECT_EQ(entry.external_url, "https://a.test/1");
  EXPECT_FALSE(entry.podcast);
}

TEST(Details, ComeFromAtom) {
  const auto feed = feed_in(atom(R"(<subtitle>Notes</subtitle><entry xml:lang="de">
      <category term="a" label="Label"/><category term="b"/><link rel="related" href="/other"/>
      <link rel="replies" type="application/atom+xml" href="/no"/><link rel="replies" href="/talk"/>
      </entry><author><name>One</name><uri>/one</uri></author><author><name>Two</name></author>)"));
  EXPECT_EQ(feed.details.description, "Notes");
  const auto entry = entries_of(feed).at(0);
  EXPECT_THAT(entry.tags, ElementsAre("Label", "b"));
  EXPECT_THAT(authors_of(entry), ElementsAre("One|https://feeds.test/one", "Two|"));
  EXPECT_EQ(entry.language, "de");
  EXPECT_EQ(entry.comments_url, "https://feeds.test/talk");
  EXPECT_EQ(entry.external_url, "https://feeds.test/other");
}

TEST(Details, ComeFromJsonFeed) {
  const auto feed = feed_in(R"({"version": "1", "description": "A <b>", "language": "ja", "items": [
      {"tags": ["a", 2], "authors": [{"name": "One", "url": "/one"}, {"name": "Two"}],
       "external_url": "/other", "attachments": [{"url": "/a", "duration_in_seconds": 61.5}]}]})");
  EXPECT_EQ(feed.details.description, "A <b>");
  const auto entry = entries_of(feed).at(0);
  EXPECT_THAT(entry.tags, ElementsAre("a", "2"));
  EXPECT_THAT(authors_of(entry), ElementsAre("One|https://feeds.test/one", "Two|"));
  EXPECT_EQ(entry.language, "ja");
  EXPECT_EQ(entry.external_url, "https://feeds.test/other");
  EXPECT_EQ(entry.podcast.value().duration_seconds, 61);
}

TEST(Details, AnEpisodeHasItsPodcastData) {
  const auto podcast = first_entry(rss(R"(<itunes:explicit>Yes</itunes:explicit>
      <item xmlns:p="https://podcastindex.org/namespace/1.0"><itunes:duration>1:02:03</itunes:duration>
      <itunes:episode>4</itunes:episode><p:season>2</p:season><p:chapters url="/c.json"/>
      <p:transcript url="/t.vtt" type="text/vtt" language="en"/></item>)"))
                           .podcast.value();
  EXPECT_EQ(podcast.duration_seconds, 3723);
  EXPECT_EQ(podcast.episode, 4);
  EXPECT_EQ(podcast.season, 2);
  EXPECT_EQ(podcast.explicit_, true);
  EXPECT_EQ(podcast.chapters_url, "https://feeds.test/c.json");
  EXPECT_EQ(podcast.transcripts.at(0).type, "text/vtt");
  for (const auto* text : {"", "0:00", "1:2:3:4", "an hour", "-5"})
    EXPECT_FALSE(duration_in(text)) << text;
}

}  // namespace
}  // namespace serene
