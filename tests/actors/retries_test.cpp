#include "messages/commands/feeds.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Retries : public NodeTest {
 protected:
  Retries() { settings.fetch.usual_interval = 48h; }

  // From the answer to the next poll, of a feed that asks for one every 12 hours.
  Duration wait_after(const Answer& answer) {
    web.serve_in_turn(feed_url, {rss("<ttl>720</ttl>"), answer, status(304)});
    const auto before = web.count(feed_url);
    subscribe();
    run_until_visit(feed_url, before + 3);
    about(feed_url, "unsubscribe");
    return waits_between(web.visits(feed_url)).back();
  }

  void refresh_over_http() {
    node().run(command_of(RefreshFeed{Url::parse(feed_url).value(), true}),
               [](const auto& /*reply*/) {});
    run_for(2s);
  }

  const std::string new_home = "https://new.test/feed";
};

TEST_F(Retries, P9_AFailureIsRetriedAfterAQuarterOfAnHourButARefusalIsNot) {
  for (const auto& answer : {status(500), status(404), broken(ErrorCode::connect)})
    EXPECT_THAT(wait_after(answer), jittered(15min));
  for (const int refusal : {401, 403, 429}) EXPECT_THAT(wait_after(status(refusal)), at_least(10h));
}

TEST_F(Retries, P9_ButNeverSoonerThanItsLeastInterval) {
  settings.fetch.min_interval = 1h;
  EXPECT_THAT(wait_after(status(500)), jittered(1h));
}

TEST_F(Retries, P9_AFeedThatWasNeverReadIsRetriedSoonEvenAfterARefusal) {
  web.serve(feed_url, status(403));
  import({feed_url});
  run_until_visit(feed_url, 2);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(jittered(15min)));
}

TEST_F(Retries, R10_SubscribingToAFeedThatIsGoneAsksForItAgain) {
  web.serve_in_turn(feed_url, {rss(), status(410), status(410), rss()});
  subscribe();
  EXPECT_EQ(poll()["status"], "gone");
  EXPECT_EQ(code_of(subscribe()), "http_error");
  EXPECT_EQ(subscribe()["status"], "active");
  run_until_visit(feed_url, 5);
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(Retries, R11_AMoveThatIsTakenBackIsUndone) {
  for (const int failure : {404, 410}) {
    web.serve(feed_url, redirect(301, new_home));
    web.serve(new_home, rss());
    subscribe();
    for (int polls = 0; polls < 3; ++polls) poll();
    ASSERT_EQ(feed()["fetch_url"], new_home);
    web.serve(feed_url, rss());
    web.serve(new_home, status(failure));
    poll();
    run_for(1h);
    EXPECT_THAT(feed(), has(R"("status": "active", "fetch_url": "https://site.test/feed")"));
  }
}

TEST_F(Retries, R11_AMovedFeedIsGoneOnlyIfBothItsAddressesSaySo) {
  web.serve(feed_url, redirect(301, new_home));
  web.serve(new_home, rss());
  subscribe();
  for (int polls = 0; polls < 3; ++polls) poll();
  web.serve(new_home, status(410));
  EXPECT_EQ(poll()["status"], "backoff");
  run_for(20min);
  EXPECT_EQ(feed()["status"], "gone");
}

TEST_F(Retries, R10_AnApplicationsRefreshesAreCoalescedWhileTheyFindNothing) {
  web.serve(feed_url, rss());
  subscribe();
  for (int call = 0; call < 6; ++call) refresh_over_http();
  EXPECT_EQ(web.count(feed_url), 2);
  web.serve(feed_url, rss(item("2")));
  run_for(30s);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(testing::_, between(30s, 31s)));
  refresh_over_http();
  EXPECT_EQ(web.count(feed_url), 4) << "the last one found an entry";
}

}  // namespace
}  // namespace serene
