#include "messages/commands/websub.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

// Which hub is asked for what, and what comes of its refusals.
class Hubs : public NodeTest {
 protected:
  Hubs() { settings.websub_callback = "https://bot.test/websub/"; }

  static Answer naming(const std::vector<std::string>& hubs) {
    auto answer = rss();
    for (const auto& hub : hubs) answer = answer.with("Link", "<" + hub + ">; rel=hub");
    return answer;
  }

  std::string token_at(const std::string& hub) const {
    const auto form = web.visits(hub).back().form;
    return form.substr(form.find("websub%2F") + 9, 34);
  }

  bool accepted(const VerifyIntent& intent) {
    bool answer = false;
    node().run(command_of(intent), [&](const Result<std::string>& reply) {
      answer = decode<Reply<bool>>(reply.value()).rows.at(0);
    });
    run_for(5s);
    return answer;
  }

  const std::string first = "https://first.test/hub";
  const std::string second = "https://second.test/hub";
};

TEST_F(Hubs, R17_AHubThatRefusesGivesWayToTheNextAndItsReasonIsShown) {
  web.serve(feed_url, naming({first, second}));
  web.serve(first, {.status = 400, .body = "hub.verify\nis empty\x1b[2J"});
  web.serve(second, status(202));
  subscribe();
  run_for(10s);
  EXPECT_EQ(feed()["push_error"],
            "the hub " + first + " answered HTTP 400: hub.verify is empty[2J");
  ASSERT_TRUE(accepted({token_at(second), "subscribe", feed_url}));
  EXPECT_EQ(feed()["push"]["hub"], second);
  EXPECT_TRUE(feed()["push_error"].is_null());
  run_for(one_day);
  EXPECT_EQ(web.count(first) + web.count(second), 2);
}

TEST_F(Hubs, R17_HubsThatNeverVerifyOrThatDenyAreAskedInTurnAndEverMoreSeldom) {
  web.serve(feed_url, naming({first, second}));
  for (const auto& hub : {first, second}) web.serve(hub, status(202));
  subscribe();
  run_until_visit(second, 1);
  EXPECT_THAT(feed()["push_error"].dump(), HasSubstr("did not verify"));
  const auto token = token_at(second);
  ASSERT_TRUE(accepted({token, "denied", feed_url, {}, "no room for " + token}));
  EXPECT_EQ(feed()["push_error"], "the hub " + second + " denied it: no room for ...");
  run_for(23h);
  EXPECT_EQ(web.count(first) + web.count(second), 2);
  run_for(3 * one_day);
  EXPECT_THAT(web.count(first) + web.count(second),
              testing::AllOf(testing::Gt(4), testing::Lt(12)));
}

TEST_F(Hubs, R17_HubsThatGrantAndThenDenyCannotKeepUsAsking) {
  web.serve(feed_url, naming({first, second}));
  for (const auto& hub : {first, second}) web.serve(hub, status(202));
  subscribe();
  run_for(10s);
  for (const auto* mode : {"subscribe", "denied"})
    ASSERT_TRUE(accepted({token_at(first), mode, feed_url}));
  run_for(23h);
  EXPECT_EQ(web.count(first) + web.count(second), 1);
}

TEST_F(Hubs, R17_AHubMayDecodeTheTopicOrAddASlash) {
  const auto url = site + "/%7Ejo/feed";
  web.serve(url, naming({first}));
  web.serve(first, status(202));
  subscribe(url);
  run_for(10s);
  EXPECT_FALSE(accepted({token_at(first), "subscribe", site + "/~al/feed"}));
  EXPECT_TRUE(accepted({token_at(first), "subscribe", site + "/~jo/feed/"}));
}

TEST_F(Hubs, R17_APlatformGivesTheHubAndTheTopicOfFeedsThatNameNone) {
  settings.platforms = {{site + "/feed?c=", site + "/topic/", first}};
  for (const auto& url : {std::string{"http://youtube.com/feeds/videos.xml?channel_id=UC1&x=y"},
                          std::string{"https://www.youtube.com/feeds/videos.xml?playlist_id=PL1"},
                          site + "/feed?c=7"}) {
    web.serve(url, rss());
    subscribe(url);
  }
  run_for(1min);
  EXPECT_THAT(web.visits("https://pubsubhubbub.appspot.com/subscribe"),
              ElementsAre(testing::Field(
                  &Visit::form, HasSubstr("hub.topic=https%3A%2F%2Fwww.youtube.com%2Fxml%2Ffeeds%2F"
                                          "videos.xml%3Fchannel_id%3DUC1&"))));
  EXPECT_THAT(web.visits(first).at(0).form, HasSubstr("site.test%2Ftopic%2F7&"));
}

}  // namespace
}  // namespace serene
