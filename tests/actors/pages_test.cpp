#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Pages : public NodeTest {
 protected:
  // Subscribes to a feed of its own host whose entries link to these pages.
  std::string link_from_new_feed(const std::vector<std::string>& pages) {
    auto url = "https://feed" + std::to_string(++feeds_) + ".test/";
    web.serve(url, rss_linking(pages));
    subscribe(url);
    return url;
  }

  std::vector<Duration> waits(std::size_t count) {
    link_from_new_feed({post});
    run_until_visit(post, count + 1);
    return waits_between(web.visits(post));
  }

  // The wait after a first round of four such answers.
  Duration rest_after(const Answer& answer) {
    web.serve(post, answer);
    const auto all = waits(4);
    EXPECT_THAT(all, ElementsAre(just(30s), just(1min), just(2min), testing::_));
    return all.back();
  }

  Json page() { return about(post, "page"); }

  const std::string post = site + "/post";
  const std::string picture = "https://pictures.test/1.png";
  const Answer illustrated = html(og_image(picture));

 private:
  int feeds_ = 0;
};

TEST_F(Pages, P4_TheEntryComesAtOnceAndItsImageFollows) {
  web.serve(post, illustrated);
  const auto url = link_from_new_feed({post});
  const auto entry = events("entry").at(0)["entry"];
  EXPECT_THAT(entry, has(R"("image_url": null)"));
  EXPECT_THAT(page(), has(R"("status": "pending", "attempts": 0)"));
  run_for(1min);
  const auto image = events("image").at(0);
  EXPECT_EQ(image["feed_url"], url);
  EXPECT_EQ(image["entry_key"], entry["key"]);
  EXPECT_EQ(image["image_url"], picture);
  EXPECT_EQ(about(url, "entries")["image_url"], picture);
  EXPECT_THAT(page(), has(R"("url": "https://site.test/post", "status": "found", "attempts": 1,
      "image_url": "https://pictures.test/1.png", "next_attempt_at": null)"));
  EXPECT_EQ(web.count(picture), 0);
}

TEST_F(Pages, P4_NoneIsFetchedForAnEntryThatHasAnImage) {
  web.serve(feed_url,
            rss(item("1", link_to(post) + "<enclosure type='image/png' url='/1.png'/>") +
                item("2", link_to(post) + "<description>&lt;img src='/2.png'></description>")));
  subscribe();
  run_for(1h);
  EXPECT_EQ(web.count(post), 0);
  EXPECT_EQ(code_of(page()), "not_found");
}

TEST_F(Pages, P4_NoneIsTriedAgainOnceItsEntryHasGainedAnImage) {
  web.serve(post, status(500));
  web.serve_in_turn(feed_url,
                    {rss(item("1", link_to(post))),
                     rss(item("1", link_to(post) + "<enclosure type='image/png' url='/1.png'/>"))});
  subscribe();
  run_until_visit(post, 4);
  poll();
  run_for(one_day);
  EXPECT_EQ(web.count(post), 4);
}

TEST_F(Pages, P4_NoneIsTriedAgainForAFeedThatWasUnsubscribed) {
  web.serve(post, status(500));
  const auto url = link_from_new_feed({post});
  run_until_visit(post, 1);
  about(url, "unsubscribe");
  run_for(one_day);
  EXPECT_EQ(web.count(post), 1);
  EXPECT_EQ(stored(Table::image_lookup), 0);
}

TEST_F(Pages, P4_R12_AMillionBytesAreReadAtMostAndFewerOnceTheTagIsFound) {
  const std::string padding(1'000'000, ' ');
  web.serve(post, html(padding + og_image(picture)));
  web.serve(post + "-early", html(og_image(picture) + padding));
  link_from_new_feed({post, post + "-early"});
  run_for(1min);
  EXPECT_EQ(web.visits(post).at(0).bytes_read, 1'000'000);
  EXPECT_THAT(page(), has(R"("status": "none")"));
  EXPECT_LT(web.visits(post + "-early").at(0).bytes_read, 20'000);
  EXPECT_THAT(events("image"), SizeIs(1));
}

TEST_F(Pages, P4_AnEditKeepsTheFoundImageAndFetchesNothing) {
  web.serve(post, illustrated);
  web.serve_in_turn(feed_url, {rss(item("1", link_to(post))),
                               rss(item("1", link_to(post) + "<description>More</description>"))});
  subscribe();
  run_for(3h);
  EXPECT_EQ(events("entry").at(1)["entry"]["image_url"], picture);
  EXPECT_EQ(web.count(post), 1);
}

TEST_F(Pages, R12_OneFetchServesEveryEntryAndFeedNowAndLater) {
  web.serve(post, illustrated.taking(10s));
  link_from_new_feed({post + "#one", post + "#two"});
  link_from_new_feed({post});
  run_for(20 * one_day);
  restart();
  link_from_new_feed({post + "#three"});
  run_for(1min);
  EXPECT_EQ(web.count(post), 1);
  EXPECT_THAT(column(events("image"), "/feed_url"), ElementsAre("https://feed3.test/"));
  EXPECT_EQ(stored(Table::found_image), 4);
}

TEST_F(Pages, R12_NoImageHereIsRemembered) {
  web.serve(post, html("<title>Plain</title>"));
  link_from_new_feed({post});
  run_for(2 * one_day);
  link_from_new_feed({post});
  run_for(1h);
  EXPECT_EQ(web.count(post), 1);
  EXPECT_THAT(page(), has(R"("status": "none", "image_url": null)"));
}

TEST_F(Pages, R12_OnePollAsksForItsNewest100) {
  std::string items;
  std::vector<std::string> newest_first;
  for (int day = 0; day < 130; ++day) {
    const auto url = post + std::to_string(day);
    items += item(url, link_to(url) + "<pubDate>" + in((day - 130) * one_day) + "</pubDate>");
    if (day >= 30) newest_first.insert(newest_first.begin(), url);
  }
  web.serve(feed_url, rss(items));
  subscribe();
  run_for(one_day);
  EXPECT_EQ(urls_of(web.visits_under(post)), newest_first);
}

TEST_F(Pages, R12_ARelativeImageResolvesAgainstWhereThePageCameFrom) {
  web.serve(post, redirect(301, "https://new.test/2029/post"));
  web.serve("https://new.test/2029/post", html(og_image("1.png")));
  link_from_new_feed({post});
  run_for(1min);
  EXPECT_EQ(page()["image_url"], "https://new.test/2029/1.png");
}

TEST_F(Pages, P6_APermanentErrorIsRememberedFor30Days) {
  link_from_new_feed({post});
  run_until_visit(post, 1);
  EXPECT_THAT(page(), has(R"("status": "gone", "attempts": 1)"));
  EXPECT_EQ(page()["next_attempt_at"], in(30 * one_day));
  run_for(30 * one_day - 1min);
  link_from_new_feed({post});
  run_for(1h);
  EXPECT_EQ(web.count(post), 1);
  link_from_new_feed({post});
  run_for(1min);
  EXPECT_EQ(web.count(post), 2);
}

TEST_F(Pages, R13_WhatIsPermanentAndWhatIsTemporary) {
  int hosts = 0;
  const auto verdict_on = [&](const Answer& answer) {
    const auto url = "https://page" + std::to_string(++hosts) + ".test/";
    web.serve(url, answer);
    link_from_new_feed({url});
    run_until_visit(url, 1);
    return about(url, "page")["status"];
  };
  for (const int code : {400, 401, 403, 404, 410, 451}) EXPECT_EQ(verdict_on(status(code)), "gone");
  EXPECT_EQ(verdict_on(text(og_image(picture)).with("Content-Type", "application/pdf")), "gone");
  EXPECT_EQ(verdict_on(redirect(302, "/")), "gone");
  for (const int code : {408, 425, 429, 500, 502, 503, 504}) {
    EXPECT_EQ(verdict_on(status(code)), "retrying") << code;
  }
  EXPECT_EQ(verdict_on(stall()), "retrying");
  EXPECT_EQ(verdict_on(broken(ErrorCode::connect)), "retrying");
}

TEST_F(Pages, P7_R13_TwoRoundsOfRetriesWithAnHoursRestAndThenItIsPermanent) {
  web.serve(post, status(500));
  EXPECT_THAT(waits(7), ElementsAre(just(30s), just(1min), just(2min), just(1h), just(30s),
                                    just(1min), just(2min)));
  EXPECT_THAT(page(), has(R"("status": "gone", "attempts": 8)"));
  EXPECT_EQ(page()["next_attempt_at"], in(30 * one_day));
  run_for(10 * one_day);
  EXPECT_EQ(web.count(post), 8);
}

TEST_F(Pages, P7_ARetryThatSucceedsGivesTheImage) {
  web.serve_in_turn(post, {stall(), illustrated});
  EXPECT_THAT(waits(1), ElementsAre(just(30s)));
  EXPECT_THAT(events("image"), SizeIs(1));
}

TEST_F(Pages, P7_NeitherARestartNorAnotherEntryShortensTheLadder) {
  web.serve(post, status(500));
  for (std::size_t tries = 1; tries <= 5; ++tries) {
    link_from_new_feed({post});
    run_until_visit(post, tries);
    restart();
  }
  EXPECT_THAT(waits_between(web.visits(post)),
              ElementsAre(just(30s), just(1min), just(2min), just(1h)));
}

TEST_F(Pages, P8_AThrottledPageRestsForSevenDaysIfNothingIsAsked) {
  EXPECT_THAT(rest_after(status(429)), between(168h, 168h + 2s));
}

TEST_F(Pages, P8_AThrottledPageRestsForItsRetryAfter) {
  EXPECT_THAT(rest_after(status(503).with("Retry-After", "10800")), just(3h));
}

TEST_F(Pages, P8_TheRestIsSevenDaysAtMost) {
  EXPECT_THAT(rest_after(status(429).with("Retry-After", "2000000")), between(168h, 168h + 2s));
}

TEST_F(Pages, R13_TheRestIsNeverUnderAnHour) {
  EXPECT_THAT(rest_after(status(429).with("Retry-After", "5")), just(1h));
}

TEST_F(Pages, P8_ThePageCommandShowsTheRest) {
  web.serve(post, status(503));
  waits(3);
  EXPECT_THAT(page(), has(R"("status": "resting", "attempts": 4)"));
  EXPECT_EQ(page()["next_attempt_at"], in(7 * one_day));
}

TEST_F(Pages, R4_AThrottledPageHoldsOtherPagesAndIconsButNoPoll) {
  web.serve(post, status(429));
  web.serve(feed_url, bare_rss(""));
  link_from_new_feed({post, site + "/other"});
  run_until_visit(post, 1);
  import({feed_url});
  run_until_visit(post, 4);
  const auto retries_ended = time.now();
  EXPECT_EQ(web.count(feed_url), 1);
  run_for(2h);
  for (const auto* path : {"/other", "/favicon.ico"}) {
    EXPECT_THAT(web.visits(site + path).at(0).start - retries_ended, between(1h, 1h + 1min));
  }
}

TEST_F(Pages, R4_TheHoldEndsWhenARetrySucceeds) {
  web.serve_in_turn(post, {status(503), status(503), illustrated});
  link_from_new_feed({post, site + "/other"});
  run_for(3min);
  EXPECT_THAT(urls_of(web.visits_under(site)),
              ElementsAre(robots_url, post, post, post, site + "/other"));
}

TEST_F(Pages, R4_A500HoldsNoOtherPage) {
  web.serve(post, status(500));
  link_from_new_feed({post, site + "/other"});
  run_for(10s);
  EXPECT_EQ(web.count(site + "/other"), 1);
}

TEST_F(Pages, P11_ADisallowedPageIsNotFetched) {
  web.serve(robots_url, text("User-agent: *\nDisallow: /post"));
  link_from_new_feed({post});
  run_for(1h);
  EXPECT_THAT(page(), has(R"("status": "disallowed", "attempts": 0)"));
  EXPECT_EQ(web.count(post), 0);
}

}  // namespace
}  // namespace serene
