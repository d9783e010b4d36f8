#include <algorithm>

#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

// The scheduler looks at a paused host every ten minutes, and at most once a second.
testing::Matcher<Duration> long_pause(Duration wait) {
  return between(wait, wait + 1s);
}

class Hosts : public NodeTest {
 protected:
  Hosts() { web.serve_under(site + "/feed", rss()); }

  Visits feed_visits() const { return web.visits_under(feed_url); }
  Json host() { return row("host", {{"host", "site.test"}}); }
};

TEST_F(Hosts, R1_EverySpellingOfAHostSharesOneSlot) {
  web.serve_under("", rss().taking(5s));
  import({"https://site.test/a", "http://SITE.test/b", "https://site.test:8443/c",
          "https://site.test./d"});
  subscribe(site + "/e");
  run_for(5min);
  auto visits = web.visits_under("");
  std::erase_if(visits, [](const Visit& visit) { return visit.host == "icons.test"; });
  EXPECT_THAT(visits, SizeIs(testing::Ge(8)));
  EXPECT_THAT(waits_between(visits), Each(just(1s)));
}

TEST_F(Hosts, R1_DifferentHostsAreAskedAtOnce) {
  import({"https://a.site.test/feed", "https://b.site.test/feed"});
  run_for(1min);
  EXPECT_TRUE(web.log().at(0).start == web.log().at(1).start);
}

TEST_F(Hosts, R1_AHostGroupSharesOneSlotOneGapAndOnePause) {
  settings.host_groups = {{"blogs.test", 2s}};
  web.serve("https://c.blogs.test/feed", status(429));
  import({"https://a.blogs.test/feed", "https://blogs.test/feed"});
  run_for(1min);
  EXPECT_THAT(waits_between(web.visits_under("")), ElementsAre(just(2s), just(2s), just(2s)));
  subscribe("https://c.blogs.test/feed");
  EXPECT_EQ(code_of(subscribe("https://d.blogs.test/feed")), "rate_limited");
  EXPECT_THAT(web.visits_under("https://d."), IsEmpty());
  EXPECT_EQ(code_of(subscribe("https://myblogs.test/feed")), "http_error");
}

TEST_F(Hosts, R2_P13_SpacingRunsFromTheEndOfEachResponseRobotsTxtIncluded) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 2.5"));
  web.serve_under(feed_url, rss().taking(7s));
  import(numbered(feed_url, 3));
  run_for(5min);
  EXPECT_THAT(waits_between(web.visits_under(site)),
              ElementsAre(just(2500ms), just(2500ms), just(2500ms)));
}

TEST_F(Hosts, R2_TheGapHoldsWhenItIsLargerThanTheCrawlDelay) {
  settings.fetch.host_gap = 5s;
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 2"));
  import(numbered(feed_url, 2));
  run_for(1min);
  EXPECT_THAT(waits_between(web.visits_under(site)), ElementsAre(just(5s), just(5s)));
}

TEST_F(Hosts, R2_AGapOfZeroStillMeansOneAtATime) {
  settings.fetch.host_gap = 0s;
  import(numbered(feed_url, 5));
  run_for(1min);
  EXPECT_THAT(waits_between(feed_visits()), testing::AllOf(SizeIs(4), Each(just(0s))));
}

TEST_F(Hosts, R2_TheLargestDelayAmongTheOriginsCounts) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 3"));
  web.serve("http://site.test/robots.txt", text("User-agent: *\nCrawl-delay: 20"));
  import({"http://site.test/feed"});
  run_for(1min);
  import(numbered(feed_url, 2));
  run_for(5min);
  EXPECT_THAT(waits_between(web.visits_under(site)), ElementsAre(just(20s), just(20s)));
}

TEST_F(Hosts, R2_TheShorterDelayOfAnotherOriginCountsOnceTheLongerIsLifted) {
  web.serve_in_turn(robots_url, {text("User-agent: *\nCrawl-delay: 30"), status(404)});
  web.serve("http://site.test/robots.txt", text("User-agent: *\nCrawl-delay: 20\nDisallow: /"));
  web.serve(feed_url, rss_linking({"http://site.test/post"}));
  subscribe();
  run_until_visit(robots_url, 2);
  const auto polls = web.count(feed_url);
  run_until_visit(feed_url, polls + 1);
  ASSERT_EQ(web.count("http://site.test/robots.txt"), 1);
  EXPECT_THAT(waits_between(web.visits_under(site)).back(), just(20s));
}

TEST_F(Hosts, R2_ADelayCountsThoughTheRequestThatFoundItWasWithdrawn) {
  const std::string other = "http://site.test";
  web.serve(other + "/robots.txt", text("User-agent: *\nCrawl-delay: 20").taking(5s));
  import({other + "/feed"});
  run_until_in_flight(other + "/robots.txt");
  about(other + "/feed", "unsubscribe");
  import(numbered(feed_url, 2));
  run_for(5min);
  EXPECT_THAT(waits_between(web.visits_under(site)), ElementsAre(just(20s), just(20s)));
}

TEST_F(Hosts, R2_PagesKeepTheFullDelayWhilePollsPassBetweenThem) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 600"));
  web.serve(feed_url, rss_linking(numbered(site + "/post", 3)));
  subscribe();
  import(numbered(feed_url, 20));
  run_for(50min);
  EXPECT_THAT(waits_between(web.visits_under(site + "/post")),
              ElementsAre(between(600s, 900s), between(600s, 900s)));
  EXPECT_THAT(feed_visits(), SizeIs(21));
  auto scheduled = web.visits_under(site);
  scheduled.erase(scheduled.begin());
  EXPECT_THAT(waits_between(scheduled), Each(at_least(60s)));
}

TEST_F(Hosts, R3_SomeoneWaitingGoesBeforePollsAndPollsBeforePages) {
  web.serve(feed_url, rss_linking({site + "/post"}));
  subscribe();
  import({feed_url + "-polled"});
  const auto preview = begin({"preview", {{"url", feed_url + "-previewed"}}});
  subscribe(feed_url + "-added");
  run_for(1min);
  EXPECT_THAT(urls_of(web.visits_under(site)),
              ElementsAre(robots_url, feed_url, feed_url + "-previewed", feed_url + "-added",
                          feed_url + "-polled", site + "/post"));
}

TEST_F(Hosts, R3_PagesGetTheirTurnOnAHostThatAlwaysHasPollsDue) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 60"));
  web.serve_under(feed_url, rss().taking(30s));
  web.serve(feed_url, rss_linking(numbered(site + "/post", 3)));
  subscribe();
  import(numbered(feed_url, 200));
  run_for(1h);
  EXPECT_THAT(web.visits_under(site + "/post"), SizeIs(3));
}

TEST_F(Hosts, R3_TimeSpentQueuedIsNoFailure) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 60"));
  web.serve_under(feed_url, rss().taking(59s));
  const auto urls = numbered(feed_url, 100);
  import(urls);
  for (const auto& url : numbered(feed_url + "-previewed", 10)) begin({"preview", {{"url", url}}});
  run_for(4h);
  for (const auto& url : urls) EXPECT_GE(web.count(url), 1) << url;
  EXPECT_THAT(row("stats"), has(R"("errors": 0)"));
}

TEST_F(Hosts, R3_AFloodOfFirstAddsIsRefusedBeyondABound) {
  std::vector<Pending> adds;
  for (const auto& url : numbered(feed_url, 300))
    adds.push_back(begin({"subscribe", {{"url", url}}}));
  EXPECT_EQ(host()["queued"], 256);
  EXPECT_EQ(adds.back()->value().error.value().code, ErrorCode::rate_limited);
  EXPECT_FALSE(await(adds.at(255)).error);
}

TEST_F(Hosts, R3_ThousandsOfFeedsDueOnOneHostDelayNoOther) {
  import(numbered(feed_url, 5000));
  run_for(10s);
  const auto asked_at = time.now();
  import({"https://small.test/feed"});
  run_until_visit("https://small.test/feed", 1);
  EXPECT_THAT(time.now() - asked_at, between(1s, 2s));
  EXPECT_GT(host()["queued"], 4900);
  std::size_t feed_actors = 0;
  node().actor_stats().for_each(Kind::feed, [&](const auto&) { ++feed_actors; });
  EXPECT_LT(feed_actors, 10);
}

TEST_F(Hosts, EachShowsAllItsDuePollsHoweverManyHostsHaveSome) {
  row("pause", {{"all", "true"}});
  const auto origins = numbered("https://site", 1100);
  std::vector<std::string> urls;
  for (const auto& origin : origins)
    std::ranges::copy(numbered(origin + ".test/feed", 2), std::back_inserter(urls));
  import(urls);
  run_for(1h);
  std::map<int, int> hosts_by_queued;
  for (const auto& origin : origins)
    ++hosts_by_queued[row("host", {{"host", origin + ".test"}})["queued"].get<int>()];
  EXPECT_THAT(hosts_by_queued, ElementsAre(std::pair{2, 1100}));
}

TEST_F(Hosts, R4_A429PausesTheHostForAMinuteDoublingUpToAnHour) {
  web.serve_under(feed_url, status(429));
  import(numbered(feed_url, 9));
  run_for(3h + 5min);
  EXPECT_THAT(waits_between(feed_visits()),
              ElementsAre(just(1min), just(2min), just(4min), just(8min), just(16min), just(32min),
                          long_pause(1h), long_pause(1h)));
}

TEST_F(Hosts, R4_RetryAfterSetsThePauseUpToAnHour) {
  settings.fetch.min_interval = 2h;  // so that no feed is retried meanwhile
  web.serve(feed_url + "0", status(429).with("Retry-After", "20"));
  web.serve(feed_url + "1", status(429).with("Retry-After", "86400"));
  import(numbered(feed_url, 3));
  run_for(61min);
  EXPECT_THAT(waits_between(feed_visits()), ElementsAre(just(20s), long_pause(1h)));
}

TEST_F(Hosts, R4_ASuccessEndsTheDoubling) {
  settings.fetch.min_interval = 2h;  // so that no feed is retried meanwhile
  for (const auto* number : {"0", "1", "3"}) web.serve(feed_url + number, status(429));
  import(numbered(feed_url, 5));
  run_for(30min);
  EXPECT_THAT(waits_between(feed_visits()),
              ElementsAre(just(1min), just(2min), just(1s), just(1min)));
}

TEST_F(Hosts, R4_A429ForRobotsTxtPausesTheHostToo) {
  web.serve(robots_url, status(429));
  import({feed_url});
  run_for(10min);
  EXPECT_THAT(waits_between(web.visits_under(site)), ElementsAre(just(1min)));
}

TEST_F(Hosts, R4_ThreeDifferentFeedsFailingInARowPauseTheHost) {
  web.serve(feed_url + "0", status(500));
  web.serve(feed_url + "2", status(503));
  web.serve(feed_url + "3", stall());
  web.serve(feed_url + "4", status(502));
  import(numbered(feed_url, 6));
  run_for(10min);
  EXPECT_THAT(waits_between(feed_visits()),
              ElementsAre(just(1s), just(1s), just(1s), just(1s), just(1min)));
}

TEST_F(Hosts, R4_OneRouteThatKeepsAnswering503PausesOnlyThatFeed) {
  web.serve(feed_url, status(503).with("Retry-After", "600"));
  import({feed_url});
  run_until_visit(feed_url, 4);
  EXPECT_THAT(host(), has(R"("paused_until": null)"));
  EXPECT_THAT(feed(), has(R"("status": "backoff", "failures": 4)"));
  EXPECT_THAT(subscribe(feed_url + "2"), has(R"("status": "active")"));
}

TEST_F(Hosts, R4_AFirstAddToAPausedHostFailsAtOnceAndSaysWhenToComeBack) {
  web.serve(feed_url, status(429).with("Retry-After", "600"));
  subscribe();
  const auto asked_at = time.now();
  const auto refusal = subscribe(feed_url + "2");
  EXPECT_EQ(code_of(refusal), "rate_limited");
  EXPECT_EQ(refusal["error"]["retry_at"], in(10min));
  EXPECT_TRUE(time.now() == asked_at);
  EXPECT_THAT(feed_visits(), SizeIs(1));
}

TEST_F(Hosts, R4_FeedsThatWaitedOutAPauseHaveNotFailedAndReturnOneByOne) {
  settings.fetch.min_interval = 2h;  // so that no feed is retried meanwhile
  web.serve(feed_url + "0", status(429).with("Retry-After", "1800"));
  import(numbered(feed_url, 50));
  run_for(45min);
  auto waits = waits_between(feed_visits());
  ASSERT_THAT(waits, SizeIs(49));
  EXPECT_THAT(waits.front(), long_pause(30min));
  EXPECT_THAT(waits, Contains(just(1s)).Times(48));
  EXPECT_THAT(column(rows("feeds", {{"status", "backoff"}}), "/url"), ElementsAre(feed_url + "0"));
}

TEST_F(Hosts, R4_AHostThatAllowsOneRequestAMinuteIsAskedAtThatPace) {
  web.serve_under(feed_url, [open_at = Time{}](const Visit& visit) mutable {
    if (visit.start < open_at) return status(429);
    open_at = visit.start + 1min;
    return rss();
  });
  import(numbered(feed_url, 1000));
  run_for(3h);
  const auto visits = feed_visits();
  EXPECT_LE(std::ranges::count(visits, 429, &Visit::status), 3);
  EXPECT_GE(std::ranges::count(visits, 200, &Visit::status), 170);
}

TEST_F(Hosts, R5_EachHopObeysItsOwnHostAndFreesTheOneBefore) {
  web.serve("https://slow.test/robots.txt", text("User-agent: *\nCrawl-delay: 30"));
  web.serve("https://slow.test/feed", rss());
  web.serve(feed_url + "0", redirect(302, "https://slow.test/feed"));
  import(numbered(feed_url, 2));
  run_for(5min);
  EXPECT_THAT(waits_between(web.visits_under("https://slow.test")), ElementsAre(just(30s)));
  EXPECT_THAT(waits_between(feed_visits()), ElementsAre(just(1s)));
}

TEST_F(Hosts, R5_AHopIsCheckedAgainstItsOwnRobotsTxt) {
  web.serve("https://closed.test/robots.txt", text("User-agent: SereneReader\nDisallow: /"));
  web.serve(feed_url, redirect(301, "https://closed.test/feed"));
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
  EXPECT_EQ(web.count("https://closed.test/feed"), 0);
}

TEST_F(Hosts, R5_AHopThatMustWaitResumesWhereItStopped) {
  web.serve("https://busy.test/other", status(429).with("Retry-After", "1800"));
  web.serve("https://busy.test/feed", rss());
  web.serve(feed_url, redirect(302, "https://busy.test/feed"));
  subscribe("https://busy.test/other");
  import({feed_url});
  run_for(10min);
  restart();
  run_for(25min);
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_THAT(waits_between(web.visits_under("https://busy.test")).back(), long_pause(30min));
  EXPECT_THAT(feed(), has(R"("title": "News", "failures": 0)"));
}

TEST_F(Hosts, R5_TenHopsAreFollowedAndNoMore) {
  const auto hops = numbered(feed_url, 12);
  for (std::size_t hop = 0; hop < 11; ++hop) web.serve(hops[hop], redirect(307, hops[hop + 1]));
  EXPECT_EQ(code_of(subscribe(hops[0])), "redirect_loop");
  EXPECT_EQ(web.count(hops[11]), 0);
  EXPECT_THAT(subscribe(hops[1]), has(R"("title": "News")"));
}

}  // namespace
}  // namespace serene
