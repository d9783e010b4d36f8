#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Icons : public NodeTest {
 protected:
  Icons() { web.serve_under(feed_url, bare_rss("")); }

  const std::string favicon = site + "/favicon.ico";
  const std::string touch_icon = site + "/apple-touch-icon.png";
  const std::string precomposed = site + "/apple-touch-icon-precomposed.png";
};

TEST_F(Icons, P5_TheDeclaredIconEndsTheSearch) {
  web.serve(feed_url, rss());
  subscribe();
  run_for(1min);
  EXPECT_THAT(urls_of(web.visits_under("")), ElementsAre(robots_url, feed_url, shared_icon));
  EXPECT_THAT(events("icon"), ElementsAre(has(R"("feed_url": "https://site.test/feed",
      "icon_url": "https://icons.test/icon.png", "media_type": "image/png")")));
  EXPECT_EQ(feed()["icon_url"], shared_icon);
  EXPECT_THAT(about(feed_url, "icon"), has(R"("source": "feed", "media_type": "image/png")"));
  EXPECT_EQ(icon_bytes(), png().body);
}

TEST_F(Icons, P5_TheWellKnownPathsFollowInOrder) {
  web.serve(feed_url, bare_rss(declared_icon("/missing.png")));
  web.serve(precomposed, png());
  subscribe();
  run_for(1min);
  EXPECT_THAT(
      urls_of(web.visits_under("")),
      ElementsAre(robots_url, feed_url, site + "/missing.png", favicon, touch_icon, precomposed));
  EXPECT_EQ(about(feed_url, "icon")["icon_url"], precomposed);
}

TEST_F(Icons, P5_ABannerServesOnlyIfThePathsGiveNothing) {
  const std::string other = "https://other.test";
  web.serve(shared_icon, text("<svg width='600' height='80'/>"));
  web.serve(favicon, png());
  for (const auto& url : {feed_url, other + "/feed"}) {
    web.serve(url, rss());
    subscribe(url);
  }
  run_for(1min);
  EXPECT_THAT(column(events("icon"), "/icon_url"),
              testing::UnorderedElementsAre(favicon, shared_icon));
  EXPECT_EQ(feed()["icon_url"], favicon);
}

TEST_F(Icons, R14_TheyAreLookedForOnTheSitesOriginAndNeverOnItsHomePage) {
  web.serve(feed_url, bare_rss(link_to("http://home.test:8080/blog/")));
  web.serve("http://home.test:8080/favicon.ico", png());
  subscribe();
  run_for(1min);
  EXPECT_THAT(urls_of(web.visits_under("")),
              ElementsAre(robots_url, feed_url, "http://home.test:8080/favicon.ico"));
}

TEST_F(Icons, TheFirstIconDoesNotDelayTheAnswerToSubscribe) {
  web.serve(favicon, stall());
  subscribe();
  EXPECT_EQ(web.count(favicon), 0);
  EXPECT_EQ(code_of(about(feed_url, "icon")), "not_found");
}

TEST_F(Icons, R14_TheBytesDecideWhatIsAnImage) {
  web.serve(favicon,
            text("<html><body>Not found</body></html>").with("Content-Type", "image/x-icon"));
  web.serve(touch_icon,
            text("<svg xmlns='http://www.w3.org/2000/svg'/>").with("Content-Type", "image/x-icon"));
  subscribe();
  run_for(1min);
  EXPECT_THAT(column(events("icon"), "/media_type"), ElementsAre("image/svg+xml"));
}

TEST_F(Icons, R14_OneMayHaveAMillionBytes) {
  web.serve(favicon, png(std::string(999'993, 'x')));
  web.serve(touch_icon, png(std::string(999'992, 'x')));
  subscribe();
  run_for(1min);
  EXPECT_EQ(about(feed_url, "icon")["icon_url"], touch_icon);
  EXPECT_EQ(icon_bytes().size(), 1'000'000);
}

TEST_F(Icons, R14_FeedsShareHitsAndMissesWhichAreRevalidatedWeekly) {
  web.serve_in_turn(touch_icon, {png().with("ETag", "a"), status(304)});
  import(numbered(feed_url, 3));
  run_for(3 * one_day);
  EXPECT_THAT(events("icon"), SizeIs(3));
  restart();
  subscribe();
  run_for(12 * one_day);
  const auto weekly = ElementsAre(between(168h, 168h + 1min), between(168h, 168h + 1min));
  EXPECT_THAT(waits_between(web.visits(favicon)), weekly);
  EXPECT_THAT(waits_between(web.visits(touch_icon)), weekly);
  EXPECT_EQ(web.visits(touch_icon).back().header("If-None-Match"), "a");
  EXPECT_EQ(web.count(precomposed), 0);
  EXPECT_THAT(events("icon"), IsEmpty());  // the first four have passed their retention
}

TEST_F(Icons, R14_OnlyChangedBytesAreNews) {
  settings.events.retention = 30 * one_day;
  web.serve_in_turn(favicon, {png(), png(), png("other pixels")});
  subscribe();
  run_until_visit(favicon, 3);
  EXPECT_THAT(events("icon"), SizeIs(2));
  EXPECT_EQ(icon_bytes(), png("other pixels").body);
}

TEST_F(Icons, R14_AFailureKeepsTheLastGoodIcon) {
  web.serve_in_turn(favicon, {png(), status(500), html("<title>Oops</title>"), status(404)});
  subscribe();
  for (std::size_t visits = 2; visits <= 4; ++visits) {
    run_until_visit(favicon, visits);
    run_for(1min);
    EXPECT_EQ(icon_bytes(), png().body);
    EXPECT_EQ(feed()["icon_url"], favicon);
  }
}

TEST_F(Icons, P11_OnlyTheFirstIconSkipsRobotsTxt) {
  web.serve(robots_url, text("User-agent: *\nDisallow: /"));
  web.serve(favicon, png());
  import({feed_url + "-imported"});
  run_for(1h);
  EXPECT_EQ(web.count(favicon), 0);
  subscribe();
  run_for(15 * one_day);
  EXPECT_EQ(web.count(favicon), 1);
  EXPECT_EQ(icon_bytes(), png().body);
}

TEST_F(Icons, P11_AnIconThatALaterPollNamesIsNotTheFirst) {
  settings.fetch.min_interval = settings.fetch.max_interval = 10min;
  const std::string slow = "https://slow.test/logo";
  row("pause", {{"host", "slow.test"}});
  web.serve(robots_url, text("User-agent: *\nDisallow: /"));
  web.serve_in_turn(feed_url,
                    {bare_rss(declared_icon(slow)), bare_rss(declared_icon(site + "/logo"))});
  web.serve(site + "/logo", png());
  subscribe();
  run_for(15min);
  ASSERT_EQ(web.count(feed_url), 2);
  EXPECT_EQ(web.count(site + "/logo"), 0);
}

TEST_F(Icons, P11_AnIconThatHasWaitedLongIsNotTheFirstThoughPollsAreFrequent) {
  settings.fetch.min_interval = settings.fetch.max_interval = 5min;
  const std::string logo = "https://slow.test/logo";
  row("pause", {{"host", "slow.test"}});
  web.serve("https://slow.test/robots.txt", text("User-agent: *\nDisallow: /"));
  web.serve(feed_url, bare_rss(declared_icon(logo)));
  web.serve(logo, png());
  subscribe();
  run_for(2h);
  row("resume", {{"host", "slow.test"}});
  run_for(2h);
  EXPECT_EQ(web.count("https://slow.test/robots.txt"), 1);
  EXPECT_EQ(web.count(logo), 0);
}

TEST_F(Icons, P11_AnIconThatHasWaitedForManyPollsIsNotTheFirstThoughOneFailed) {
  settings.fetch.min_interval = settings.fetch.max_interval = 1min;
  const std::string logo = "https://slow.test/logo";
  row("pause", {{"host", "slow.test"}});
  web.serve("https://slow.test/robots.txt", text("User-agent: *\nDisallow: /"));
  std::vector answers(8, bare_rss(declared_icon(logo)));
  answers.push_back(status(500));
  web.serve_in_turn(feed_url, answers);
  web.serve(logo, png());
  subscribe();
  run_for(15min);
  ASSERT_EQ(web.count(feed_url), 9);
  row("resume", {{"host", "slow.test"}});
  run_for(2h);
  EXPECT_EQ(web.count("https://slow.test/robots.txt"), 1);
  EXPECT_EQ(web.count(logo), 0);
}

TEST_F(Icons, R14_ARedirectToADisallowedIconIsAMissThatFeedsShare) {
  web.serve(favicon, redirect(302, "https://closed.test/icon"));
  web.serve("https://closed.test/robots.txt", text("User-agent: *\nDisallow: /"));
  for (const auto& url : numbered(feed_url, 3)) {
    import({url});
    run_for(1min);
  }
  EXPECT_EQ(web.count(favicon), 1);
}

TEST_F(Icons, R14_AnIconUrlThatChangesAtEveryPollIsFetchedOnceADay) {
  settings.fetch.max_interval = 1h;
  web.serve_under(feed_url, [](const Visit& visit) {
    return bare_rss(declared_icon("/logo?at=" + to_rfc3339(visit.start)));
  });
  web.serve_under(site + "/logo", png());
  subscribe();
  run_for(60h);
  EXPECT_THAT(waits_between(web.visits_under(site + "/logo")),
              ElementsAre(between(24h, 25h), between(24h, 25h)));
}

}  // namespace
}  // namespace serene
