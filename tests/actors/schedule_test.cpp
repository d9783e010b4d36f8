#include <algorithm>
#include <set>

#include "tests/actors/fixture.hpp"

// When the next poll comes.
namespace serene {
namespace {

class Schedule : public NodeTest {
 protected:
  // So short that P9's steps are what decides.
  void poll_every_minute() { settings.fetch.min_interval = settings.fetch.max_interval = 1min; }

  std::vector<Duration> waits(std::size_t count) {
    import({feed_url});
    run_until_visit(feed_url, count + 1);
    return waits_between(web.visits(feed_url));
  }

  Duration wait_after(const Answer& answer) {
    web.serve(feed_url, answer);
    return waits(1).at(0);
  }

  // A feed that lists its latest 20 posts.
  void post_every(Duration period) {
    web.serve_under(feed_url, [period](const Visit& visit) {
      const auto newest = (visit.start - VirtualTime::start) / period;
      std::string items;
      for (auto post = newest; post > newest - 20; --post) items += item(std::to_string(post));
      return rss(items);
    });
  }

  static auto hour_of_week(const Visit& visit) {
    return (visit.start - VirtualTime::start) / 1h % 168;
  }
};

TEST_F(Schedule, R9_AQuietFeedSlowsFromAnHourToTheLongestInterval) {
  web.serve(feed_url, rss());
  const auto all = waits(30);
  EXPECT_THAT(all.front(), jittered(1h));
  EXPECT_THAT(all, Each(between(1h, 12h + 2s)));
  EXPECT_THAT(all.back(), at_least(648min));
}

TEST_F(Schedule, R9_ABusyFeedSpeedsUpToTheShortestIntervalAndLosesNothing) {
  post_every(4min);
  const auto all = waits(30);
  EXPECT_THAT(all, Each(at_least(15min)));
  EXPECT_THAT(all.back(), jittered(15min));
  const auto posted = 20 + (web.visits(feed_url).back().start - VirtualTime::start) / 4min;
  EXPECT_EQ(row("stats")["entries"], posted);
}

TEST_F(Schedule, R9_AFeedThatPostsEverySixHoursSettlesBelowTheUsualInterval) {
  post_every(6h);
  const auto all = waits(100);
  EXPECT_THAT(std::vector(all.begin() + 50, all.end()), Each(between(40min, 1h)));
}

TEST_F(Schedule, R8_AConnectionIsKeptOnlyForAPollThatIsNearlyDue) {
  poll_every_minute();
  web.serve_under(site + "/feed", rss());
  const std::vector urls{feed_url + "1", feed_url + "2", feed_url + "3"};
  for (const auto& url : urls) {
    import({url});
    run_for(url == urls[0] ? 4s : 20s);
  }
  run_for(3min);
  EXPECT_TRUE(web.visits(urls[0]).back().keeps_connection);
  EXPECT_FALSE(web.visits(urls[1]).back().keeps_connection);
  EXPECT_FALSE(web.visits(urls[2]).back().keeps_connection);
}

TEST_F(Schedule, R9_JitterSpreadsFeedsThatWereAddedTogether) {
  web.serve_under("https://host", rss());
  import(numbered("https://host", 30));
  run_for(1min);
  const auto times = column(rows("feeds"), "/next_poll_at");
  EXPECT_THAT(std::set(times.begin(), times.end()), SizeIs(testing::Gt(20)));
  EXPECT_THAT(times, Each(testing::AllOf(testing::Ge(in(59min)), testing::Le(in(66min)))));
}

TEST_F(Schedule, R9_MaxAgeLengthensTheInterval) {
  EXPECT_THAT(wait_after(rss().with("Cache-Control", "public, Max-Age=14400")), jittered(4h));
}

TEST_F(Schedule, R9_ExpiresIsMeasuredOnThePublishersClockAndCountsOnA304) {
  web.serve_in_turn(feed_url, {rss(), status(304)
                                          .with("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
                                          .with("Expires", "Mon, 01 Jan 2001 05:00:00 GMT")});
  EXPECT_THAT(waits(2), ElementsAre(jittered(1h), jittered(5h)));
}

TEST_F(Schedule, R9_TtlLengthensTheInterval) {
  EXPECT_THAT(wait_after(rss("<ttl>180</ttl>")), jittered(3h));
}

TEST_F(Schedule, R9_UpdatePeriodLengthensTheInterval) {
  const std::string space = " xmlns:sy='http://purl.org/rss/1.0/modules/syndication/'>";
  EXPECT_THAT(wait_after(rss("<sy:updatePeriod" + space + "daily</sy:updatePeriod>" +
                             "<sy:updateFrequency" + space + "4</sy:updateFrequency>")),
              jittered(6h));
}

TEST_F(Schedule, R9_NoHintShortensTheIntervalOrPassesTheLongest) {
  web.serve_in_turn(feed_url, {rss("<ttl>1</ttl>").with("Cache-Control", "max-age=5"),
                               rss().with("Cache-Control", "max-age=315360000")});
  EXPECT_THAT(waits(2), ElementsAre(jittered(1h), just(12h)));
}

TEST_F(Schedule, R9_NoCacheWinsOverMaxAge) {
  EXPECT_THAT(wait_after(rss().with("Cache-Control", "no-cache, max-age=315360000")), jittered(1h));
}

TEST_F(Schedule, R9_SkipHoursAreAvoidedEvenAtTheLongestInterval) {
  std::string hours;
  for (int hour = 8; hour < 16; ++hour) hours += "<hour>" + std::to_string(hour) + "</hour>";
  web.serve(feed_url, rss("<skipHours>" + hours + "</skipHours>"));
  EXPECT_THAT(waits(50), Each(between(15min, 12h + 2s)));
  for (const auto& visit : web.visits(feed_url)) {
    const auto hour = hour_of_week(visit) % 24;
    EXPECT_TRUE(hour < 8 || hour >= 16) << to_rfc3339(visit.start);
  }
}

TEST_F(Schedule, R9_SkipDaysAreAvoidedAsFarAsTheLongestIntervalAllows) {
  settings.fetch.max_interval = 36h;
  web.serve(feed_url, rss("<skipDays><day>Tuesday</day></skipDays>"));
  EXPECT_THAT(waits(30), Each(between(15min, 36h + 2s)));
  for (const auto& visit : web.visits(feed_url)) EXPECT_NE(hour_of_week(visit) / 24, 1);
}

TEST_F(Schedule, R9_AFeedThatSkipsEveryHourIsPolledAtTheLongestInterval) {
  std::string hours;
  for (int hour = 0; hour < 24; ++hour) hours += "<hour>" + std::to_string(hour) + "</hour>";
  EXPECT_THAT(wait_after(rss("<skipHours>" + hours + "</skipHours>")), between(1h, 12h + 2s));
}

TEST_F(Schedule, P9_EachFailureDoublesTheWaitFrom15MinutesToADay) {
  poll_every_minute();
  web.serve(feed_url, status(500));
  EXPECT_THAT(waits(10),
              ElementsAre(jittered(15min), jittered(30min), jittered(1h), jittered(2h),
                          jittered(4h), jittered(8h), jittered(16h), between(24h, 24h + 2s),
                          between(24h, 24h + 2s), between(24h, 24h + 2s)));
}

TEST_F(Schedule, R10_SuccessResetsTheCount) {
  poll_every_minute();
  web.serve_in_turn(feed_url, {status(500), stall(), rss(), html("")});
  EXPECT_THAT(waits(4), ElementsAre(jittered(15min), jittered(30min), just(1min), jittered(15min)));
  EXPECT_THAT(column(events("feed"), "/status"), ElementsAre("backoff", "active", "backoff"));
}

TEST_F(Schedule, R10_AFailureNeverBringsAPollForward) {
  web.serve_in_turn(feed_url, {rss("<ttl>300</ttl>"), status(429).with("Retry-After", "60")});
  EXPECT_THAT(waits(2), ElementsAre(jittered(5h), jittered(5h)));
}

TEST_F(Schedule, P10_RetryAfterIsWaitedOutInSecondsOrAsADate) {
  web.serve_in_turn(feed_url, {status(429).with("Retry-After", "10800"),
                               status(503).with("Retry-After", "Mon, 01 Jan 2029 20:00:00 GMT")});
  EXPECT_THAT(waits(2).front(), just(3h));
  EXPECT_THAT(web.visits(feed_url).back().start - VirtualTime::start, just(20h));
}

TEST_F(Schedule, R10_RetryAfterCountsFor30DaysAtMost) {
  EXPECT_THAT(wait_after(status(429).with("Retry-After", "99999999999999999999")),
              between(720h, 720h + 2s));
}

TEST_F(Schedule, R10_RetryAfterIsIgnoredIfUnreadableOrOnAnotherStatus) {
  web.serve_in_turn(feed_url, {status(429).with("Retry-After", "soon"),
                               status(500).with("Retry-After", "86400")});
  EXPECT_THAT(waits(2), ElementsAre(jittered(15min), jittered(30min)));
}

TEST_F(Schedule, R10_A410StopsTheFeedUntilARefresh) {
  web.serve_in_turn(feed_url, {status(410), rss()});
  import({feed_url});
  run_for(10 * one_day);
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_THAT(feed(), has(R"("status": "gone", "next_poll_at": null)"));
  EXPECT_THAT(poll(), has(R"("status": "active", "failures": 0)"));
}

TEST_F(Schedule, R10_FeedsRecoverUnaidedFromDaysOf404) {
  import(numbered(feed_url, 5));
  run_for(5 * one_day);
  EXPECT_THAT(rows("feeds", {{"status", "backoff"}}), SizeIs(5));
  web.serve_under(feed_url, rss());
  run_for(25h);
  EXPECT_THAT(rows("feeds", {{"status", "active"}}), SizeIs(5));
}

TEST_F(Schedule, R10_NeitherRefreshNorSubscribingAgainShortensAWait) {
  web.serve_in_turn(feed_url, {status(503).with("Retry-After", "18000"), rss()});
  import({feed_url});
  run_for(2h);
  poll();
  about(feed_url, "unsubscribe");
  EXPECT_EQ(code_of(about(feed_url, "preview")), "http_error");
  EXPECT_THAT(subscribe()["error"], has(R"("code": "http_error")"));
  EXPECT_THAT(rows("feeds"), IsEmpty());
  EXPECT_THAT(waits(1), ElementsAre(just(5h)));
}

TEST_F(Schedule, P10_TheRetryAfterOfAFirstAddHoldsForEveryLaterRequest) {
  web.serve_in_turn(feed_url, {status(429).with("Retry-After", "18000"), rss()});
  subscribe();
  const auto come_back_at = in(5h);
  run_for(2h);
  EXPECT_EQ(subscribe()["error"]["retry_at"], come_back_at);
  EXPECT_EQ(code_of(about(feed_url, "preview")), "rate_limited");
  EXPECT_THAT(rows("feeds"), IsEmpty());
  EXPECT_THAT(waits(1), ElementsAre(just(5h)));
}

TEST_F(Schedule, P10_TheRetryAfterOfAPreviewHoldsForAPollThatWasQueued) {
  web.serve_in_turn(feed_url, {status(429).with("Retry-After", "18000"), rss()});
  begin({"preview", {{"url", feed_url}}});
  EXPECT_THAT(waits(1), ElementsAre(just(5h)));
}

TEST_F(Schedule, P10_RetryAfterHoldsThoughTheFeedWasUnsubscribedInMidPoll) {
  web.serve_in_turn(feed_url, {status(429).with("Retry-After", "18000"), rss()});
  import({feed_url});
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  run_for(2h);
  EXPECT_THAT(waits(1), ElementsAre(just(5h)));
}

TEST_F(Schedule, P9_AFailureCountsThoughTheFeedWasUnsubscribedInMidPoll) {
  web.serve_in_turn(feed_url, {status(500), status(500).taking(30s), rss()});
  import({feed_url});
  run_until_visit(feed_url, 1);
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  run_for(1min);
  EXPECT_THAT(waits(2), ElementsAre(jittered(15min), jittered(30min)));
}

TEST_F(Schedule, P9_AFailureHoldsBackThePollOfAFeedThatWasImportedAgainMeanwhile) {
  web.serve_in_turn(feed_url, {status(500).taking(30s), rss()});
  import({feed_url});
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  EXPECT_THAT(waits(1), ElementsAre(jittered(15min)));
}

TEST_F(Schedule, P9_AFailureHoldsBackTheFirstAddOfAFeedThatWasUnsubscribedInMidPoll) {
  web.serve_in_turn(feed_url, {status(500).taking(30s), rss()});
  import({feed_url});
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  EXPECT_TRUE(await(begin({"subscribe", {{"url", feed_url}}})).error);
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(Schedule, AFirstAddWaitsForBothPollsOfAFeedThatWasImportedAgain) {
  web.serve_in_turn(feed_url, {status(500).taking(30s), rss()});
  import({feed_url});
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  import({feed_url});
  run_for(5s);
  EXPECT_TRUE(await(begin({"subscribe", {{"url", feed_url}}})).error);
  EXPECT_THAT(waits(1), ElementsAre(jittered(15min)));
}

TEST_F(Schedule, P9_AFailureInMidUnsubscriptionKeepsToTheFeedsOwnInterval) {
  web.serve_in_turn(feed_url, {rss(), status(500).taking(30s), rss()});
  subscribe(feed_url);
  row("set", {{"url", feed_url}, {"min_interval", "3h"}});
  run_until_in_flight(feed_url);
  about(feed_url, "unsubscribe");
  run_for(1min);
  import({feed_url});
  EXPECT_THAT(waits(2), ElementsAre(at_least(3h), at_least(3h)));
}

}  // namespace
}  // namespace serene
