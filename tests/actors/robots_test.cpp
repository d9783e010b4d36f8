#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class RobotsTxt : public NodeTest {
 protected:
  RobotsTxt() {
    settings.fetch.min_interval = settings.fetch.max_interval = 10min;
    web.serve_under(feed_url, rss());
  }

  // Leaves the feed disallowed, and robots.txt just answered with `failure` a day later.
  void fail_after_known_rules(const Answer& failure) {
    web.serve_in_turn(robots_url, {closed, failure});
    import({feed_url});
    run_until_visit(robots_url, 2);
    run_for(1min);
  }

  const Answer closed = text("User-agent: SereneReader\nDisallow: /feed\nCrawl-delay: 20");
};

TEST_F(RobotsTxt, R6_IsFetchedOnceADayHoweverManyAskAndAcrossRestarts) {
  web.serve(robots_url, text("User-agent: *\nDisallow: /private"));
  import(numbered(feed_url, 5));
  run_for(5h);
  restart();
  run_for(45h);
  EXPECT_THAT(waits_between(web.visits(robots_url)),
              ElementsAre(between(24h, 24h + 10min), between(24h, 24h + 10min)));
}

TEST_F(RobotsTxt, R6_EachOriginHasItsOwn) {
  web.serve(robots_url, closed);
  web.serve("http://site.test/feed", rss());
  web.serve("https://site.test:8443/feed", rss());
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
  EXPECT_EQ(code_of(subscribe("http://site.test/feed")), "");
  EXPECT_EQ(code_of(subscribe("https://site.test:8443/feed")), "");
  EXPECT_EQ(web.count("https://site.test:8443/robots.txt"), 1);
}

TEST_F(RobotsTxt, R6_OnlyWholeLinesOfTheFirst500KiBAreRead) {
  std::string body = "User-agent: SereneReader\nDisallow: /feed0\n#";
  const std::string fitting = "\nDisallow: /feed";
  body.resize(512'000 - fitting.size(), '#');
  web.serve(robots_url, text(body + fitting + "1\n"));
  EXPECT_EQ(code_of(subscribe(feed_url + "0")), "robots_disallowed");
  EXPECT_EQ(code_of(subscribe(feed_url + "1")), "");
  EXPECT_EQ(web.visits(robots_url).at(0).bytes_read, 512'000);
}

TEST_F(RobotsTxt, R6_FiveRedirectsAreFollowedAndASixthMeansThereIsNone) {
  const auto hops = numbered("https://rules.test/", 6);
  for (std::size_t hop = 0; hop < 5; ++hop) web.serve(hops[hop], redirect(301, hops[hop + 1]));
  web.serve(hops[5], closed);
  web.serve(robots_url, redirect(301, hops[1]));
  web.serve("https://far.test/robots.txt", redirect(301, hops[0]));
  web.serve("https://far.test/feed", rss());
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
  EXPECT_EQ(code_of(subscribe("https://far.test/feed")), "");
  EXPECT_EQ(web.count(hops[5]), 1);
  EXPECT_EQ(web.count("https://rules.test/robots.txt"), 0);
}

TEST_F(RobotsTxt, R6_TwoHostsThatRedirectItToEachOtherDoNotBlockEachOther) {
  web.serve(robots_url, redirect(301, "https://other.test/rules"));
  web.serve("https://other.test/robots.txt", redirect(301, site + "/rules"));
  import({feed_url, "https://other.test/feed"});
  run_for(10s);
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_EQ(web.count("https://other.test/feed"), 1);
}

TEST_F(RobotsTxt, R6_ARedirectToAHostThatAnOperatorPausedStopsNothing) {
  row("pause", {{"host", "other.test"}});
  web.serve(robots_url, redirect(301, "https://other.test/robots.txt"));
  EXPECT_EQ(code_of(subscribe()), "");
  EXPECT_THAT(web.visits_under("https://other.test"), IsEmpty());
}

TEST_F(RobotsTxt, R6_ARedirectThatHasWaitedForADayIsAskedForAgain) {
  web.serve("https://other.test/feed", status(429).with("Retry-After", "1800"));
  web.serve(robots_url, redirect(301, "https://other.test/rules"));
  subscribe("https://other.test/feed");
  import({feed_url});
  run_for(1min);
  row("pause", {{"host", "other.test"}});
  ASSERT_EQ(web.count(feed_url), 0);
  stop_node();
  time.run_for(one_day);
  restart();
  run_until_visit(feed_url, 1);
  EXPECT_EQ(web.count(robots_url), 2);
}

TEST_F(RobotsTxt, R6_ARedirectThatGrowsOldWhileItIsFollowedIsAskedForAgain) {
  for (const auto* url : {"https://other.test/feed", "https://third.test/feed"})
    web.serve(url, status(429).with("Retry-After", "1800"));
  web.serve(robots_url, redirect(301, "https://other.test/rules"));
  web.serve("https://other.test/rules", redirect(301, "https://third.test/rules").taking(12s));
  subscribe("https://other.test/feed");
  import({feed_url});
  run_until_visit(robots_url, 1);
  run_for(5s);
  stop_node();
  time.run_for(23h - 12s);
  restart();
  subscribe("https://third.test/feed");
  run_for(1min);
  ASSERT_EQ(web.count("https://other.test/rules"), 1);
  ASSERT_EQ(web.count(feed_url), 0);
  stop_node();
  time.run_for(2h);
  restart();
  run_until_visit(feed_url, 1);
  EXPECT_EQ(web.count(robots_url), 2);
}

TEST_F(RobotsTxt, R6_ARedirectToAThrottledHostHoldsUpNoOtherOrigin) {
  settings.host_groups = {{"blogs.test"}};
  const std::string waiting = "https://ann.blogs.test/feed";
  const std::string neighbour = "https://bob.blogs.test/feed";
  web.serve_in_turn("https://other.test/feed", {status(429).with("Retry-After", "1800"), rss()});
  web.serve("https://ann.blogs.test/robots.txt", redirect(301, "https://other.test/rules"));
  web.serve(waiting, rss());
  web.serve(neighbour, rss());
  for (const auto& url : {std::string{"https://other.test/feed"}, waiting, neighbour}) {
    import({url});
    run_for(1min);
  }
  EXPECT_EQ(web.count(neighbour), 1);
  run_for(26min);
  EXPECT_EQ(web.count(waiting), 0);
  run_for(5min);
  EXPECT_EQ(web.count(waiting), 1);
}

TEST_F(RobotsTxt, R6_A4xxAllowsForADayAndForgetsTheOldRules) {
  fail_after_known_rules(status(403));
  EXPECT_THAT(waits_between(web.visits_under(site)).back(), just(1s));
  run_until_visit(robots_url, 3);
  EXPECT_THAT(waits_between(web.visits(robots_url)).back(), between(24h, 24h + 11min));
}

TEST_F(RobotsTxt, P14_R6_A5xxAllowsForAnHourAndKeepsTheCrawlDelay) {
  fail_after_known_rules(status(503));
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_THAT(waits_between(web.visits_under(site)).back(), just(20s));
  run_until_visit(robots_url, 3);
  EXPECT_THAT(waits_between(web.visits(robots_url)).back(), between(1h, 1h + 11min));
}

TEST_F(RobotsTxt, P12_R6_ANameThatDoesNotResolveAllowsNothing) {
  web.serve_in_turn(robots_url, {broken(ErrorCode::dns), broken(ErrorCode::dns), closed});
  EXPECT_EQ(code_of(subscribe()), "dns");
  import({feed_url});
  run_for(1min);
  EXPECT_EQ(row("feed", {{"url", feed_url}})["last_error"]["code"], "dns");
  run_for(1h);
  EXPECT_EQ(row("feed", {{"url", feed_url}})["status"], "disallowed");
  EXPECT_EQ(web.count(feed_url), 0);
}

class UnreachableRobotsTxt : public RobotsTxt, public testing::WithParamInterface<std::string> {
 protected:
  static Answer failure() {
    if (GetParam() == "timeout") return stall();
    return GetParam() == "429" ? status(429) : broken(ErrorCode::connect);
  }
};

TEST_P(UnreachableRobotsTxt, R6_KeepsTheLastKnownRulesAndIsTriedAgainInAnHour) {
  fail_after_known_rules(failure());
  run_until_visit(robots_url, 3);
  EXPECT_THAT(waits_between(web.visits(robots_url)).back(), between(1h, 1h + 11min));
  EXPECT_EQ(web.count(feed_url), 0);
}

TEST_P(UnreachableRobotsTxt, R6_AllowsIfNoRulesAreKnown) {
  web.serve(robots_url, failure());
  import({feed_url});
  run_for(2min);
  EXPECT_EQ(web.count(feed_url), 1);
}

INSTANTIATE_TEST_SUITE_P(, UnreachableRobotsTxt, testing::Values("429", "timeout", "connect"),
                         [](const auto& test) { return test.param; });

TEST_F(RobotsTxt, R6_OneThatAlwaysAsksForALongPauseDoesNotStopThePolls) {
  web.serve(robots_url, status(429).with("Retry-After", "86400"));
  import({feed_url});
  run_for(59min);
  EXPECT_EQ(web.count(feed_url), 0);
  run_for(2min);
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(RobotsTxt, R6_P12_ADisallowedFeedStaysSubscribedAndResumes) {
  web.serve_in_turn(robots_url, {text(""), closed, text("")});
  subscribe();
  run_until_visit(robots_url, 2);
  const auto polls = web.count(feed_url);
  run_for(23h);
  EXPECT_EQ(web.count(feed_url), polls);
  EXPECT_THAT(feed(), has(R"("status": "disallowed", "failures": 0)"));
  EXPECT_EQ(feed()["last_error"]["code"], "robots_disallowed");
  run_for(2h);
  EXPECT_THAT(feed(), has(R"("status": "active", "last_error": null)"));
  EXPECT_THAT(column(events("feed"), "/status"), ElementsAre("disallowed", "active"));
}

TEST_F(RobotsTxt, P12_ARefusedFirstAddSubscribesNothing) {
  web.serve(robots_url, closed);
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
  EXPECT_THAT(rows("feeds"), IsEmpty());
}

TEST_F(RobotsTxt, P12_RulesInheritedPastACrawlDelayStopPagesButNoFeed) {
  web.serve(robots_url, text("User-agent: SereneReader\nCrawl-delay: 2\n\n"
                             "User-agent: *\nDisallow: /"));
  web.serve(feed_url, rss_linking({site + "/post"}));
  EXPECT_EQ(code_of(subscribe()), "");
  run_for(1min);
  EXPECT_THAT(about(site + "/post", "page"), has(R"("status": "disallowed")"));
}

TEST_F(RobotsTxt, ARefusedPreviewIsNotRememberedBeyondTheRules) {
  web.serve_in_turn(robots_url, {text("User-agent: SereneReader\nDisallow: /"), text("")});
  web.serve(feed_url, rss());
  EXPECT_EQ(code_of(about(feed_url, "preview")), "robots_disallowed");
  run_for(one_day - 1min);
  EXPECT_EQ(code_of(about(feed_url, "preview")), "robots_disallowed");
  run_for(2min);
  EXPECT_THAT(about(feed_url, "preview")["entries"], SizeIs(1));
}

TEST_F(RobotsTxt, APreviewGoesByTheRulesAsTheyAreNow) {
  settings.fetch.min_interval = settings.fetch.max_interval = 3 * one_day;
  web.serve_in_turn(robots_url, {text("User-agent: SereneReader\nDisallow: /"), text("")});
  web.serve(feed_url, rss());
  import({feed_url});
  run_for(1h);
  EXPECT_EQ(code_of(about(feed_url, "preview")), "robots_disallowed");
  run_for(one_day);
  EXPECT_THAT(about(feed_url, "preview")["entries"], SizeIs(1));
}

}  // namespace
}  // namespace serene
