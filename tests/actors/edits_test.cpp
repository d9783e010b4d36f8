#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Edits : public NodeTest {
 protected:
  // Each version is served to one poll.
  void publish(const std::vector<std::string>& versions) {
    for (const auto& version : versions) {
      web.serve(feed_url, rss(item("1", version)));
      web.count(feed_url) == 0 ? subscribe() : poll();
    }
  }

  Json stored_entry() { return row("entries", {{"url", feed_url}}); }
};

TEST_F(Edits, EntriesIsCurrentWhileChurnIsHeldBackAndAQuietPollAnnouncesTheRest) {
  const auto urls = numbered("https://cdn.test/1.mp3?sig=", 6);
  for (const auto& url : urls) publish({"<enclosure url='" + url + "'/>"});
  EXPECT_EQ(stored_entry()["enclosures"][0]["url"], urls.back());
  EXPECT_THAT(events("entry"), SizeIs(3));
  restart();
  poll();
  poll();
  EXPECT_THAT(column(events("entry"), "/entry/enclosures/0/url"),
              ElementsAre(urls[0], urls[1], urls[2], urls[5]));
}

TEST_F(Edits, AnEntryThatLeavesWhileItsTextIsHeldBackEndsOnItsLastVersion) {
  for (const auto& views : numbered("Views: ", 8))
    publish({"<description>" + views + "</description>"});
  web.serve(feed_url, rss(""));
  poll();
  EXPECT_THAT(column(events("entry"), "/entry/summary"),
              ElementsAre("Views: 0", "Views: 1", "Views: 2", "Views: 3", "Views: 4", "Views: 7"));
}

TEST_F(Edits, AnItemWithOnlyADateIsNoEntry) {
  web.serve(feed_url, rss(item("1") + "<item><title/><link/><pubDate>2020-01-01</pubDate></item>"));
  subscribe();
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(Edits, AChangeThatNobodySeesIsStoredWithoutAnEvent) {
  publish(
      {"<pubDate>2020-01-01</pubDate>", "<pubDate>2020-01-01</pubDate><language>de</language>"});
  EXPECT_EQ(stored_entry()["language"], "de");
  EXPECT_THAT(events("entry"), SizeIs(1));
}

}  // namespace
}  // namespace serene
