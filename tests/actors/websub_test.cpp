#include "messages/commands/websub.hpp"

#include "formats/feed/websub_links.hpp"
#include "storage/records.hpp"
#include "tests/actors/answers.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

// The long waits of WebSub. The end-to-end tests have the callbacks and forms on the wire.
class WebSub : public NodeTest {
 protected:
  static inline const std::string hub = "https://hub.test/hub";

  void SetUp() override {
    settings.websub_callback = "https://bot.test/websub/";
    web.serve(hub, status(202));
    web.serve_under(feed_url, [this](const Visit&) {
      std::string items;
      for (int post = 0; post < posts; ++post) items += item(std::to_string(post));
      return rss(items).with("Link", "<" + hub + ">; rel=hub");
    });
    subscribe();
    run_until_visit(hub, 1);
    token_ =
        decode<FeedRecord>(disk.get(key_of(shard_of("site.test"), Table::feed, feed_url)).value())
            .push.token;
  }

  template <class C>
  bool accepted(const C& request) {
    std::optional<bool> answer;
    node().run(command_of(request), [&](const Result<std::string>& reply) {
      answer = reply && decode<ReplyTo<C>>(*reply).rows.at(0);
    });
    while (!answer) run_for(10ms);
    return *answer;
  }
  bool verify(const std::string& mode = "subscribe") {
    return accepted(VerifyIntent{token_, mode, feed_url, 10 * one_day});
  }
  bool push() { return accepted(NotePush{token_}); }

  void prove_hub() {
    ASSERT_TRUE(verify());
    ++posts;
    ASSERT_TRUE(push());
    run_for(1min);
    ASSERT_THAT(events("entry"), SizeIs(posts));
  }

  int posts = 5;

 private:
  std::string token_;
};

TEST_F(WebSub, R17_AProvenHubGivesTheLongestIntervalUntilItMissesAnEntry) {
  prove_hub();
  EXPECT_THAT(feed(), has(R"("interval_seconds": 43200)"));
  ++posts;
  run_until_visit(feed_url, 3);
  EXPECT_THAT(waits_between(web.visits(feed_url)).back(), between(648min, 12h + 2s));
  EXPECT_LT(feed()["interval_seconds"], 6 * 3600);
}

TEST_F(WebSub, APushThatCannotBeStoredCostsNoPollThatIsUnderWay) {
  prove_hub();
  web.serve(feed_url, rss(item("late")).taking(10s));
  about(feed_url, "refresh");
  run_until_in_flight(feed_url);
  const auto requests = web.count(feed_url);
  disk.full = true;
  EXPECT_FALSE(push());
  disk.full = false;
  run_for(20s);
  EXPECT_THAT(events("entry"), SizeIs(posts + 1));
  EXPECT_EQ(web.count(feed_url), requests);
}

TEST_F(WebSub, R17_APushThatFindsNothingIsTriedTwiceMoreAndEndsTheProof) {
  prove_hub();
  push();
  run_for(20min);
  const auto waits = waits_between(web.visits(feed_url));
  EXPECT_THAT(std::vector(waits.begin() + 2, waits.end()), ElementsAre(just(1min), just(2min)));
  EXPECT_LT(feed()["interval_seconds"], 6 * 3600);
}

TEST_F(WebSub, R17_ADayOfFalsePushesGainsLittleOverTheShortestInterval) {
  verify();
  for (const auto end = time.now() + one_day; time.now() < end; run_for(20s)) push();
  EXPECT_THAT(web.visits(feed_url), SizeIs(testing::AllOf(testing::Gt(90), testing::Lt(96 + 8))));
}

TEST_F(WebSub, R17_APushEndsNoBackoff) {
  verify();
  web.serve(feed_url, status(500));
  poll();
  EXPECT_TRUE(push());
  run_for(14min);
  EXPECT_EQ(web.count(feed_url), 2);
}

TEST_F(WebSub, R17_ALeaseIsRenewedBeforeItEndsAndASilentHubIsAskedLessAndLess) {
  verify();
  run_until_visit(hub, 5);
  EXPECT_THAT(waits_between(web.visits(hub)),
              ElementsAre(jittered(8 * one_day), just(15min), just(30min), just(1h)));
  run_for(2 * one_day);
  EXPECT_THAT(feed(), has(R"("push": null)"));
  EXPECT_FALSE(push());
}

TEST_F(WebSub, R17_UnsubscribingEndsTheLease) {
  verify();
  about(feed_url, "unsubscribe");
  run_until_visit(hub, 2);
  EXPECT_FALSE(verify());
  EXPECT_TRUE(verify("unsubscribe"));
  EXPECT_EQ(stored(Table::hub_lease), 0);
}

TEST_F(WebSub, R17_AWaitForTheHubsRobotsTxtIsNoFailedAttempt) {
  verify();
  run_for(25h);
  web.serve("https://hub.test/robots.txt", redirect(301, "https://other.test/rules"));
  web.serve_in_turn("https://other.test/feed", {status(429).with("Retry-After", "3600"), rss()});
  import({"https://other.test/feed"});
  run_for(1min);
  about(feed_url, "unsubscribe");
  run_for(58min);
  EXPECT_EQ(web.count(hub), 1);
  run_for(5min);
  EXPECT_EQ(web.count(hub), 2);
  EXPECT_TRUE(verify("unsubscribe"));
}

TEST(LinkHeader, GivesHubsAndSelfWhateverElseItHolds) {
  const auto links = websub_links_in(
      {{"link", R"(<https://a.test/x,y>; title="rel=hub, no"; rel=next, </hub>; REL="Hub other")"},
       {"Link", "<mailto:a@b.test>; rel=hub, <https://a.test/me>;rel=self"}},
      Url::parse("https://a.test/feed").value());
  EXPECT_THAT(links.hubs, ElementsAre("https://a.test/hub"));
  EXPECT_EQ(links.self_url, "https://a.test/me");
}

}  // namespace
}  // namespace serene
