#include "formats/text/date.hpp"
#include "tests/actors/fixture.hpp"

// Servers that a browser copes with.
namespace serene {
namespace {

using AwkwardServer = NodeTest;

TEST_F(AwkwardServer, R7_ValidatorsGoOnlyToTheUrlThatGaveThem) {
  const auto older = site + "/older";
  web.serve_in_turn(feed_url, {rss().with("Last-Modified", "Thu, 01 Jan 2015 00:00:00 GMT"),
                               redirect(302, older)});
  web.serve(older, rss(item("2")).with("ETag", "\"2\""));
  subscribe();
  poll();
  EXPECT_EQ(web.visits(older).at(0).header("If-Modified-Since"), "");
  poll();
  EXPECT_EQ(web.visits(feed_url).at(2).header("If-None-Match"), "");
  EXPECT_EQ(web.visits(older).at(1).header("If-None-Match"), "\"2\"");
}

TEST_F(AwkwardServer, R7_ApacheGetsItsTagInBothFormsOnceItHasMissedIt) {
  web.serve(feed_url, rss().with("ETag", R"("a-gzip")"));
  subscribe();
  poll();
  poll();
  EXPECT_EQ(web.visits(feed_url).at(1).header("If-None-Match"), R"("a-gzip")");
  EXPECT_EQ(web.visits(feed_url).at(2).header("If-None-Match"), R"("a-gzip", "a")");
}

constexpr const char* today = "Thu, 01 Jan 2015 00:00:00 GMT";
constexpr const char* far_ahead = "Fri, 01 Jan 2100 00:00:00 GMT";

TEST_F(AwkwardServer, R7_TheDateOfAnAnswerReplacesALaterLastModified) {
  web.serve_in_turn(feed_url, {rss().with("Last-Modified", far_ahead).with("Date", today),
                               status(304).with("Last-Modified", far_ahead)});
  subscribe();
  poll();
  poll();
  const auto visits = web.visits(feed_url);
  EXPECT_EQ(visits.at(1).header("If-Modified-Since"), today);
  EXPECT_EQ(parse_date(visits.at(2).header("If-Modified-Since")),
            std::chrono::floor<std::chrono::seconds>(visits.at(1).end));
}

TEST_F(AwkwardServer, R7_ADateIsDroppedWhenTheServersClockIsSetBack) {
  web.serve_in_turn(feed_url, {rss().with("Last-Modified", far_ahead).with("Date", far_ahead),
                               status(304).with("Last-Modified", today).with("Date", today)});
  subscribe();
  poll();
  poll();
  EXPECT_EQ(web.visits(feed_url).at(1).header("If-Modified-Since"), far_ahead);
  EXPECT_EQ(web.visits(feed_url).at(2).header("If-Modified-Since"), "");
}

TEST_F(AwkwardServer, R7_AnImportedDateInTheFutureIsNeverSent) {
  web.serve(feed_url, status(304));
  import({Json{{"url", feed_url}, {"etag", "\"1\""}, {"last_modified", in(2 * one_day)}}.dump()});
  run_for(5 * one_day);
  ASSERT_GT(web.count(feed_url), 3);
  for (const auto& visit : web.visits(feed_url)) {
    EXPECT_EQ(visit.header("If-None-Match"), "\"1\"");
    EXPECT_EQ(visit.header("If-Modified-Since"), "");
  }
}

TEST_F(AwkwardServer, R8_ACookieLastsForOneChainOfRedirects) {
  web.serve_under(feed_url, [](const Visit& visit) {
    return visit.header("Cookie") == "seen=1" ? rss() : redirect(302, "/gate");
  });
  web.serve(site + "/gate", redirect(302, feed_url).with("Set-Cookie", "seen=1; Path=/; HttpOnly"));
  EXPECT_THAT(subscribe(), has(R"("title": "News")"));
  EXPECT_THAT(poll(), has(R"("failures": 0)"));
  EXPECT_EQ(web.count(site + "/gate"), 2);

  web.serve(feed_url, redirect(302, feed_url).with("Set-Cookie", "again=1"));
  EXPECT_EQ(poll()["last_error"]["code"], "redirect_loop");
}

TEST_F(AwkwardServer, R8_ACookieGoesOnlyWhereItsRulesAllow) {
  const std::string last = "http://b.site.test/feed";
  auto first = redirect(302, last);
  for (const auto* cookie :
       {"own=1", "wide=1; Domain=.Site.test", "suffix=1; Domain=test",
        "foreign=1; Domain=b.site.test", "secure=1; Domain=site.test; Secure",
        "path=1; Domain=site.test; Path=/fee", "old=1; Domain=site.test; Max-Age=0"}) {
    first = first.with("Set-Cookie", cookie);
  }
  web.serve("https://a.site.test/feed", first);
  web.serve(last, rss());
  subscribe("https://a.site.test/feed");
  EXPECT_EQ(web.visits(last).at(0).header("Cookie"), "wide=1");
}

TEST_F(AwkwardServer, R8_AcceptListsHtmlLast) {
  subscribe();
  EXPECT_THAT(web.visits(feed_url).at(0).header("Accept"), testing::EndsWith("text/html;q=0.1"));
}

TEST_F(AwkwardServer, R8_R13_AChallengeIsNamedAndIsTemporaryForAPage) {
  const auto challenges = {
      status(202).with("x-amzn-waf-action", "challenge"),
      html(R"(<script id="anubis_challenge" type="application/json">{}</script>)"),
      status(403).with("Server", "ddos-guard").with("Content-Type", "text/html")};
  int number = 0;
  for (const auto& challenge : challenges) {
    const auto guarded = "https://guarded" + std::to_string(++number) + ".test";
    web.serve(guarded + "/feed", challenge);
    EXPECT_EQ(code_of(subscribe(guarded + "/feed")), "bot_challenge");
    web.serve_in_turn(guarded + "/post", {challenge, html(og_image("/a.png"))});
    web.serve(feed_url + std::to_string(number), rss_linking({guarded + "/post"}));
    subscribe(feed_url + std::to_string(number));
    run_for(5min);
    EXPECT_THAT(events("image"), SizeIs(number));
  }
}

TEST_F(AwkwardServer, R9_TheAgeOfACachedAnswerIsSubtracted) {
  web.serve(feed_url, rss().with("Cache-Control", "max-age=36000").with("Age", "18000"));
  subscribe();
  run_until_visit(feed_url, 2);
  EXPECT_THAT(waits_between(web.visits(feed_url)).at(0), jittered(5h));
}

TEST_F(AwkwardServer, R14_TheFeedsOwnOriginIsTriedForAnIconToo) {
  web.serve(feed_url, bare_rss(link_to("https://home.test/")));
  web.serve(site + "/favicon.ico", png());
  subscribe();
  run_for(1min);
  EXPECT_THAT(web.visits_under("https://home.test/"), SizeIs(3));
  EXPECT_EQ(feed()["icon_url"], site + "/favicon.ico");
}

TEST_F(AwkwardServer, AFeedThatLooksWellButIsNotGetsAWarning) {
  const auto pair = [](const std::string& id) { return item(id + "a") + item(id + "b"); };
  web.serve_in_turn(feed_url, {rss(pair("1")), rss(pair("2")), status(304), rss(pair("3")),
                               rss(pair("4")), rss(pair("4") + item("5"))});
  subscribe();
  poll();
  poll();
  EXPECT_THAT(poll()["warnings"], IsEmpty());
  EXPECT_THAT(poll()["warnings"].dump(), HasSubstr("replaced all its entries"));
  EXPECT_THAT(poll()["warnings"], IsEmpty());
}

}  // namespace
}  // namespace serene
