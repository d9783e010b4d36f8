#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Moves : public NodeTest {
 protected:
  static Answer announcing(const std::string& url, const std::string& items = item("1")) {
    return rss("<itunes:new-feed-url>" + url + "</itunes:new-feed-url>" + items)
        .with("ETag", "old");
  }

  std::vector<std::string> announced() { return column(events("entry"), "/entry/id"); }

  const std::string new_home = "https://new.test/feed";
};

TEST_F(Moves, R11_AnAnnouncedMoveIsFollowedAsA301Is) {
  web.serve_in_turn(feed_url, {rss(), announcing(new_home), status(304)});
  web.serve_in_turn(new_home, {rss(item("2") + item("1")).with("ETag", "new"), status(304)});
  subscribe();
  EXPECT_EQ(poll()["fetch_url"], feed_url);
  EXPECT_THAT(announced(), ElementsAre("1", "2"));
  EXPECT_EQ(poll()["fetch_url"], feed_url);
  EXPECT_EQ(poll()["fetch_url"], new_home);
  poll();
  EXPECT_EQ(web.count(feed_url), 4);
  EXPECT_EQ(web.visits(feed_url).back().header("If-None-Match"), "old");
  EXPECT_EQ(web.visits(new_home).at(1).header("If-None-Match"), "new");
  EXPECT_THAT(rows("entries", {{"url", feed_url}}), SizeIs(2));
}

TEST_F(Moves, R11_AnOutageOfTheNewAddressDoesNotUndoAMoveThatIsStillAnnounced) {
  web.serve(feed_url, announcing(new_home));
  web.serve(new_home, rss());
  subscribe();
  for (int polls = 0; polls < 3; ++polls) poll();
  web.serve(new_home, status(500));
  poll();
  run_for(1h);
  web.serve(new_home, rss(item("2")));
  run_for(13h);
  EXPECT_EQ(feed()["fetch_url"], new_home);
  EXPECT_THAT(announced(), ElementsAre("1", "2"));
}

TEST_F(Moves, R11_AnAnnouncementThatIsWithdrawnMovesNothing) {
  web.serve_in_turn(feed_url, {rss(), announcing(new_home), rss()});
  web.serve(new_home, rss());
  subscribe();
  for (int polls = 0; polls < 5; ++polls) EXPECT_EQ(poll()["fetch_url"], feed_url);
  EXPECT_EQ(web.count(new_home), 1);
}

TEST_F(Moves, R11_AFeedThatNamesItselfHasNotMoved) {
  web.serve_in_turn(feed_url, {announcing(feed_url), announcing("http://site.test/feed")});
  subscribe();
  poll();
  EXPECT_THAT(urls_of(web.visits_under(site)), ElementsAre(robots_url, feed_url, feed_url));
  EXPECT_THAT(web.visits_under("http://"), IsEmpty());
}

TEST_F(Moves, R11_ANewAddressThatFailsOrLeadsBackCostsTheFeedNothing) {
  int number = 0;
  for (const auto& answer : {status(404), redirect(301, feed_url), announcing(feed_url)}) {
    const auto target = new_home + std::to_string(++number);
    web.serve(target, answer);
    web.serve(feed_url, announcing(target, item(std::to_string(number))));
    subscribe();
    for (int polls = 0; polls < 4; ++polls) poll();
    EXPECT_THAT(feed(), has(R"("status": "active", "fetch_url": "https://site.test/feed")"));
    EXPECT_THAT(feed()["warnings"].dump(), HasSubstr(target));
    EXPECT_EQ(web.count(target), 1);
    EXPECT_EQ(row("entries", {{"url", feed_url}})["id"], std::to_string(number));
  }
}

TEST_F(Moves, R11_ARedirectDocumentIsACandidateAndMovesAFeedThatIsSubscribed) {
  const auto moved = text("<redirect><newLocation>" + new_home + "</newLocation></redirect>");
  web.serve(new_home, rss(item("2")));
  web.serve_in_turn(feed_url, {moved, rss(), moved});
  EXPECT_EQ(subscribe()["error"]["candidates"], Json::array({new_home}));
  subscribe();
  EXPECT_EQ(poll()["status"], "active");
  poll();
  EXPECT_EQ(poll()["fetch_url"], new_home);
  EXPECT_THAT(announced(), ElementsAre("1", "2"));
}

}  // namespace
}  // namespace serene
