#include "tests/actors/fixture.hpp"

// The purpose table of docs/behaviour.md, cell by cell, and what all requests have in common.
namespace serene {
namespace {

struct TableRow {
  std::string purpose;
  bool reads_robots;
  bool obeys_wildcard;
  Duration wait_under_300s_delay;
  bool from_static_address;
};

void PrintTo(const TableRow& row, std::ostream* out) {
  *out << row.purpose;
}

class PurposeTable : public NodeTest, public testing::WithParamInterface<TableRow> {
 protected:
  // Makes the bot want `target` for the row's purpose, and nothing else of its host.
  void want(const std::string& target) {
    const auto& purpose = GetParam().purpose;
    const auto source = "https://elsewhere" + std::to_string(++sources_) + ".test/feed";
    if (purpose == "page") {
      web.serve(target, html(""));
      web.serve(source, rss_linking({target}));
      subscribe(source);
    } else if (purpose.ends_with("icon")) {
      web.serve(target, png());
      web.serve(source, bare_rss(declared_icon(target)));
      purpose == "icon" ? import({source}) : subscribe(source);
    } else {
      web.serve(target, rss());
      if (purpose == "poll") import({target});
      if (purpose == "first_add") subscribe(target);
      if (purpose == "preview") about(target, "preview");
      if (purpose == "check") std::ignore = check(target);
    }
  }

  bool fetched_under(const std::string& robots) {
    web.serve(robots_url, text(robots));
    want(target_);
    run_for(10min);
    return web.count(target_) > 0;
  }

  // The wait before a request that is wanted just as the previous one of its kind ends.
  Duration wait_under(const std::string& robots) {
    web.serve(robots_url, text(robots));
    want(target_);
    run_until_visit(target_, 1);
    want(site + "/second");
    run_until_visit(site + "/second", 1);
    return waits_between(web.visits_under(site)).back();
  }

  // Asking through another host's feed takes a few seconds of its own.
  static auto about_as_long_as(Duration wait) {
    return between(wait, std::max<Duration>(wait + 5ms, 4s));
  }

 private:
  std::string target_ = site + "/target";
  int sources_ = 0;
};

TEST_P(PurposeTable, P11_P12_OwnDisallow) {
  EXPECT_EQ(fetched_under("User-agent: SereneReader\nDisallow: /target"), !GetParam().reads_robots);
}

TEST_P(PurposeTable, P11_P12_WildcardDisallow) {
  EXPECT_EQ(fetched_under("User-agent: *\nDisallow: /"), !GetParam().obeys_wildcard);
}

TEST_P(PurposeTable, P11_OurOwnGroupReplacesTheWildcard) {
  EXPECT_TRUE(
      fetched_under("User-agent: *\nDisallow: /\n\nUser-agent: SereneReader\nDisallow: /private"));
}

TEST_P(PurposeTable, P11_P13_OwnCrawlDelay) {
  EXPECT_THAT(
      wait_under("User-agent: *\nCrawl-delay: 9\n\nUser-agent: SereneReader\nCrawl-delay: 300"),
      about_as_long_as(GetParam().wait_under_300s_delay));
}

TEST_P(PurposeTable, P11_P13_WildcardCrawlDelay) {
  EXPECT_THAT(wait_under("User-agent: *\nCrawl-delay: 300"),
              about_as_long_as(GetParam().wait_under_300s_delay));
}

TEST_P(PurposeTable, P14_AServerErrorOnRobotsTxtAllows) {
  web.serve(robots_url, status(500));
  want(site + "/target");
  run_for(1min);
  EXPECT_EQ(web.count(site + "/target"), 1);
}

TEST_P(PurposeTable, P17_TheRequestAndItsRobotsTxtLeaveFromThePurposesAddress) {
  ASSERT_TRUE(fetched_under(""));
  EXPECT_EQ(web.count(robots_url), GetParam().reads_robots ? 1 : 0);
  for (const auto& visit : web.visits_under(site)) {
    EXPECT_EQ(visit.bind, GetParam().from_static_address ? static_address : on_demand_address);
  }
}

TEST_P(PurposeTable, P13_RobotsTxtWaitsAsItsAskerWould) {
  const auto& row = GetParam();
  wait_under("User-agent: *\nCrawl-delay: 300");
  const auto last_end = web.visits_under(site).back().end;
  want("http://site.test/other-origin");
  run_until_visit("http://site.test/other-origin", 1);
  const auto first = web.visits_under("http://site.test").front();
  EXPECT_EQ(first.url.ends_with("/robots.txt"), row.reads_robots);
  EXPECT_THAT(first.start - last_end, about_as_long_as(row.wait_under_300s_delay));
}

INSTANTIATE_TEST_SUITE_P(, PurposeTable,
                         testing::Values(TableRow{"poll", true, false, 60s, true},
                                         TableRow{"first_add", true, false, 1s, false},
                                         TableRow{"first_icon", false, false, 1s, false},
                                         TableRow{"icon", true, true, 300s, true},
                                         TableRow{"page", true, true, 300s, true},
                                         TableRow{"preview", true, false, 60s, true},
                                         TableRow{"check", true, false, 1s, false}),
                         testing::PrintToStringParamName());

class EveryRequest : public NodeTest {
 protected:
  // A robots.txt, a feed, an icon and a page, each behind a redirect.
  void fetch_one_of_each() {
    web.serve(robots_url, redirect(301, "/rules"));
    web.serve(feed_url, redirect(302, "/feed?real=1"));
    web.serve(site + "/feed?real=1",
              bare_rss(link_to(site + "/home") + item("1", link_to(site + "/post")))
                  .with("Set-Cookie", "visitor=1"));
    web.serve(site + "/favicon.ico", redirect(302, "/icon"));
    web.serve(site + "/icon", png());
    web.serve(site + "/post", redirect(302, "/article"));
    web.serve(site + "/article", html(R"(<link rel="icon" href="/no"><a href="/nor">more</a>
        <meta http-equiv="refresh" content="0; url=/never">)" +
                                      og_image("/picture.png")));
    subscribe();
    run_for(30min);
  }
};

TEST_F(EveryRequest, P2_NothingIsFetchedBeyondTheTable) {
  fetch_one_of_each();
  EXPECT_THAT(urls_of(web.visits_under("")),
              testing::UnorderedElementsAre(robots_url, site + "/rules", feed_url,
                                            site + "/feed?real=1", site + "/favicon.ico",
                                            site + "/icon", site + "/post", site + "/article"));
}

TEST_F(EveryRequest, P1_P16_NamesTheBotAndIsSignedAsItLeaves) {
  fetch_one_of_each();
  ASSERT_THAT(web.log(), SizeIs(8));
  for (const auto& visit : web.log()) {
    EXPECT_EQ(visit.header("User-Agent"), "SereneReader/1.0 (+https://serenereader.com/bot)");
    EXPECT_THAT(visit.header("Signature-Agent"), HasSubstr("https://serenereader.com"));
    const auto input = visit.header("Signature-Input");
    EXPECT_THAT(input, HasSubstr(R"(tag="web-bot-auth")"));
    const Time created{std::chrono::seconds{std::stoll(input.substr(input.find("created=") + 8))}};
    EXPECT_THAT(visit.start - created, between(0s, 6s));
  }
}

TEST_F(EveryRequest, R8_CarriesNoCookieRefererOrCacheBuster) {
  fetch_one_of_each();
  poll();
  ASSERT_EQ(web.count(feed_url), 2);
  for (const auto& visit : web.log()) {
    for (const auto& header : visit.headers) {
      EXPECT_THAT(header.name, testing::AnyOf("User-Agent", "Accept", "Signature",
                                              "Signature-Input", "Signature-Agent"));
    }
  }
}

TEST_F(EveryRequest, P1_TheConfiguredNameIsSentAndLookedForInRobotsTxt) {
  settings.bot = {.name = "OtherBot", .version = "2", .url = "https://other.test/bot"};
  web.serve(robots_url, text("User-agent: otherbot\nDisallow: /"));
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
  EXPECT_EQ(web.log().front().header("User-Agent"), "OtherBot/2 (+https://other.test/bot)");
}

TEST_F(EveryRequest, P16_NoneLeavesUntilThereIsAKeyToSignWith) {
  const auto ring = std::exchange(keys, {});
  web.serve(feed_url, rss());
  import({feed_url});
  run_for(1h);
  EXPECT_THAT(web.log(), IsEmpty());
  EXPECT_THAT(feed(), has(R"("failures": 0)"));

  keys = ring;
  node().actor_stats().kill(Kind::signer);
  run_for(1min);
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(EveryRequest, R16_AFeedMayTakeAMinuteAndAnythingElse15Seconds) {
  web.serve_under(site, stall());
  web.serve("https://other.test/feed",
            bare_rss(declared_icon(site + "/icon") + item("1", link_to(site + "/post"))));
  EXPECT_EQ(code_of(subscribe()), "timeout");
  subscribe("https://other.test/feed");
  run_for(1min);
  const auto time_given = [&](const std::string& url) {
    return web.visits(url).at(0).end - web.visits(url).at(0).start;
  };
  EXPECT_THAT(time_given(feed_url), just(60s));
  for (const auto* path : {"/robots.txt", "/icon", "/post"}) {
    EXPECT_THAT(time_given(site + path), just(15s)) << path;
  }
}

TEST_F(EveryRequest, R16_AFeedMayBe50Megabytes) {
  auto largest = rss();
  largest.body.resize(50'000'000, ' ');
  web.serve(feed_url, largest);
  EXPECT_THAT(subscribe(), has(R"("title": "News")"));
  largest.body += ' ';
  web.serve(feed_url, std::move(largest));
  EXPECT_EQ(poll()["last_error"]["code"], "too_large");
}

TEST_F(EveryRequest, R15_OnlyHttpAndHttpsAreFollowed) {
  EXPECT_EQ(code_of(subscribe("ftp://site.test/feed")), "bad_url");
  web.serve(feed_url, redirect(302, "ftp://site.test/feed"));
  EXPECT_EQ(code_of(subscribe()), "bad_url");
  EXPECT_THAT(urls_of(web.visits_under("")), ElementsAre(robots_url, feed_url));
}

TEST_F(EveryRequest, R15_TheGuardsRefusalIsNotTakenForAMissingRobotsTxt) {
  web.serve_in_turn(robots_url, {broken(ErrorCode::blocked_address),
                                 text("User-agent: SereneReader\nDisallow: /")});
  EXPECT_EQ(code_of(subscribe()), "blocked_address");
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
}

}  // namespace
}  // namespace serene
