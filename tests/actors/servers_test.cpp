#include <fmt/core.h>

#include "actors/servers/allowance.hpp"
#include "actors/servers/link_watch.hpp"
#include "actors/servers/sites.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Servers : public NodeTest {
 protected:
  // `pattern` has a place for each name's number. Without an address, each has its own.
  std::vector<std::string> feeds_at(const std::string& pattern, std::size_t count,
                                    const Answer& answer, const std::string& address = "") {
    std::vector<std::string> urls;
    for (std::size_t number = 0; number < count; ++number) {
      const auto host = fmt::format(fmt::runtime(pattern), number);
      if (!address.empty()) web.addresses[host] = {address};
      web.serve(urls.emplace_back("https://" + host + "/feed"), answer);
    }
    return urls;
  }

  std::size_t polled(const std::vector<std::string>& urls) const {
    return std::ranges::count_if(urls, [this](const auto& url) { return web.count(url) > 0; });
  }

  // The most that the address has had at once, and in a second.
  std::pair<std::size_t, std::size_t> peaks_at(const std::string& address) const {
    std::pair<std::size_t, std::size_t> peaks;
    std::vector<const Visit*> recent;
    for (const auto& visit : web.log()) {
      if (visit.address != address) continue;
      recent.push_back(&visit);
      const auto is_open = [&](const Visit* each) { return each->end > visit.start; };
      const auto is_new = [&](const Visit* each) { return each->start + 1s > visit.start; };
      std::erase_if(recent, [&](const Visit* each) { return !is_open(each) && !is_new(each); });
      peaks.first = std::max<std::size_t>(peaks.first, std::ranges::count_if(recent, is_open));
      peaks.second = std::max<std::size_t>(peaks.second, std::ranges::count_if(recent, is_new));
    }
    return peaks;
  }

  Json host(const std::string& name) { return row("host", {{"host", name}}); }

  const std::string shared = "192.0.2.99";
  const Answer wait_an_hour = status(429).with("Retry-After", "3600");
};

TEST_F(Servers, R18_ManyNamesOnOneAddressShareItsLimitsAndDelayNoOther) {
  const auto crowd = feeds_at("blog{}.test", 400, rss().taking(500ms), shared);
  web.serve(feed_url, rss());
  import(crowd);
  run_for(2s);
  EXPECT_THAT(about(crowd.back(), "feed")["waiting_for"].dump(),
              HasSubstr("its server at " + shared));
  EXPECT_THAT(host("blog399.test")["waiting_for"].dump(), HasSubstr("16 requests at once and 50"));
  const auto before = time.now();
  subscribe();
  EXPECT_THAT(time.now() - before, between(1s, 1500ms)) << "robots.txt, the gap and the feed";
  run_for(25s);
  EXPECT_EQ(polled(crowd), crowd.size());
  EXPECT_EQ(peaks_at(shared), std::pair(16UL, 50UL));
  EXPECT_EQ(row("stats")["errors"], 0);
}

TEST_F(Servers, R18_AFirstAddGoesAheadOfThePollsThatWait) {
  import(feeds_at("blog{}.test", 400, rss().taking(2s), shared));
  run_for(10s);
  const auto before = time.now();
  EXPECT_EQ(subscribe(feeds_at("new{}.test", 1, rss(), shared).front())["status"], "active");
  EXPECT_THAT(time.now() - before, between(1s, 6s));
}

TEST_F(Servers, R18_TheSharesOfTheNodesAddUpToTheLimits) {
  settings.nodes = {{.name = "b"}, {.name = "a"}, {.name = "c"}};
  Share all{0, 0};
  for (const auto& each : settings.nodes) {
    all.connections += share_of(settings, each.name).connections;
    all.rate += share_of(settings, each.name).rate;
  }
  EXPECT_EQ(std::pair(all.connections, all.rate), std::pair(16U, 50U));
}

TEST_F(Servers, R18_ASiteIsTheDomainThatWasRegistered) {
  EXPECT_EQ(site_of("ann.blogspot.com"), "blogspot.com");
  EXPECT_EQ(site_of("feeds.news.bbc.co.uk"), "bbc.co.uk");
  EXPECT_EQ(site_of("example.org"), "example.org");
  EXPECT_EQ(site_of("192.0.2.1"), "192.0.2.1");
}

TEST_F(Servers, R18_OnceAFewNamesOfASiteSayWaitTheOthersDoToo) {
  const auto blogs = feeds_at("blog{}.platform.test", 12, wait_an_hour.taking(5ms), shared);
  import(blogs);
  run_for(9min);
  EXPECT_EQ(polled(blogs), 3);
  EXPECT_EQ(row("stats")["errors"], 3);
  const auto waiting =
      *std::ranges::find_if(blogs, [&](const auto& url) { return web.count(url) == 0; });
  EXPECT_THAT(feed(waiting)["waiting_for"].dump(), HasSubstr("its site platform.test"));
  feeds_at("blog{}.platform.test", 12, rss(), shared);
  run_for(5min);
  EXPECT_EQ(polled(blogs), 12);
}

TEST_F(Servers, R18_AnAddressIsSlowedButNotPausedWhenSomeOfItsCustomersAre) {
  import(feeds_at("busy{}.test", 6, wait_an_hour, shared));
  run_for(5s);
  EXPECT_THAT(host("busy0.test")["waiting_for"].dump(), HasSubstr("is slowed"));
  const auto others = feeds_at("fine{}.test", 30, rss(), shared);
  import(others);
  run_for(15s);
  EXPECT_EQ(polled(others), others.size());
  EXPECT_TRUE(host("fine0.test")["waiting_for"].is_null());
}

TEST_F(Servers, R18_SlowingWearsOffByItself) {
  import(feeds_at("busy{}.test", 12, wait_an_hour, shared));
  run_for(1min);
  EXPECT_THAT(host("busy0.test")["waiting_for"].dump(), HasSubstr("is slowed"));
  run_for(12min);
  EXPECT_TRUE(host("busy0.test")["waiting_for"].is_null());
}

TEST_F(Servers, R4_AHostThatSaysThatItsLimitIsUsedUpIsNotAskedBeforeItResets) {
  const std::vector<Headers> spellings{
      {{"x-ratelimit-remaining", "0.0"}, {"x-ratelimit-reset", "30"}},
      {{"RateLimit-Remaining", "0"}, {"RateLimit-Reset", "30"}},
      {{"RateLimit", R"("day";r=9;t=600, "burst";r=0;t=30)"}},
      {{"RateLimit", "limit=1, remaining=0, reset=30"}},
      {{"X-Rate-Limit-Remaining", "0"},
       {"X-Rate-Limit-Reset", "1700000030"},
       {"Date", "Tue, 14 Nov 2023 22:13:20 GMT"}}};
  for (std::size_t index = 0; index < spellings.size(); ++index) {
    const auto origin = fmt::format("https://limit{}.test/", index);
    auto answer = rss();
    answer.headers = spellings[index];
    web.serve_under(origin, answer);
    import(numbered(origin, 4));
    run_for(3min);
    EXPECT_THAT(waits_between(web.visits_under(origin)), testing::AllOf(SizeIs(4), Each(just(30s))))
        << index;
  }
}

TEST_F(Servers, R4_ThreeFeedsInARowThatAreForbiddenPauseTheHost) {
  web.serve_under(feed_url, status(403));
  import(numbered(feed_url, 9));
  run_for(50s);
  EXPECT_THAT(web.visits_under(feed_url), SizeIs(3));
  EXPECT_FALSE(host("site.test")["paused_until"].is_null());
}

TEST_F(Servers, R4_AnOperatorsPaceReplacesTheOneThatWasLearnt) {
  int requests = 0;
  web.serve_under(feed_url, [&](const Visit&) {
    ++requests;
    return requests == 1 || requests == 3 ? status(429).with("Retry-After", "50") : rss();
  });
  import(numbered(feed_url, 3));
  run_for(2min);
  EXPECT_GT(host("site.test")["spacing"], 50);
  EXPECT_FALSE(host("site.test")["slowed_until"].is_null());
  EXPECT_EQ(row("pace", {{"host", "site.test"}, {"gap", "11s"}})["spacing"], 11);
  EXPECT_TRUE(host("site.test")["slowed_until"].is_null());
}

TEST_F(Servers, R8_VercelsAndImunifysChallengesAreNamed) {
  const auto shielded = [](const Answer& answer) {
    return answer.with("Server", "imunify360-webshield/1.21");
  };
  web.serve("https://a.test/feed", status(429).with("x-vercel-mitigated", "challenge"));
  web.serve("https://b.test/feed", shielded(html("<title>One moment, please...</title>")));
  web.serve("https://c.test/feed",
            shielded(rss(item("captcha")).with("Content-Type", "text/html")));
  EXPECT_EQ(code_of(subscribe("https://a.test/feed")), "bot_challenge");
  EXPECT_EQ(code_of(subscribe("https://b.test/feed")), "bot_challenge");
  EXPECT_EQ(code_of(subscribe("https://c.test/feed")), "");
}

TEST_F(Servers, R16_ASilentAddressCostsSecondsAndOnlyOnce) {
  web.addresses["site.test"] = {"192.0.2.8", "192.0.2.9"};
  web.silent_addresses = {"192.0.2.8"};
  web.serve(feed_url, rss());
  const auto before = time.now();
  EXPECT_EQ(subscribe()["status"], "active");
  EXPECT_THAT(time.now() - before, between(3s, 6s));
  EXPECT_EQ(host("site.test")["address"], "192.0.2.9");
}

TEST_F(Servers, R19_WhenUnrelatedHostsAllStopConnectingTheNodeTakesTheBlame) {
  const auto urls = feeds_at("site{}.test", 5, rss());
  import(urls);
  run_for(1min);
  web.link_is_dead = true;
  for (const auto& url : urls) about(url, "refresh");
  run_for(10min);
  EXPECT_THAT(row("stats")["nodes"][0]["trouble"].dump(), HasSubstr("its link seems dead"));
  web.link_is_dead = false;
  run_for(35s);
  EXPECT_THAT(row("stats"), has(R"("errors": 0, "polls": 10)"));
  EXPECT_EQ(row("stats")["nodes"][0]["ready"], true);
}

TEST_F(Servers, P9_TheRequestThatFindsTheLinkBackIsNotExcusedForStalling) {
  const auto urls = feeds_at("site{}.test", 5, rss());
  import(urls);
  run_for(1min);
  web.link_is_dead = true;
  for (const auto& url : urls) about(url, "refresh");
  run_for(10min);
  for (const auto& url : urls) web.serve(url, stall());
  web.link_is_dead = false;
  run_for(10min);
  for (const auto& url : urls) EXPECT_EQ(web.visits(url).size(), 2) << url;
}

TEST(LinkWatch, P9_AnOutageExplainsOnlyTheTimeoutOfAConnectionThatIsOlder) {
  const Time last_contact{1h};
  LinkWatch link;
  for (const char* host : {"a.test", "b.test", "c.test", "d.test"}) {
    link.judge({host, host, last_contact + 1s, Witness::was_reachable}, last_contact,
               last_contact + 11s);
  }
  ASSERT_TRUE(link.is_dead());
  const auto back = last_contact + 12s;
  const auto is_excused = [&](Time began, Time connected_at) {
    return link.judge({"e.test", "e.test", began, Witness::none, connected_at}, back, began + 1min);
  };
  EXPECT_FALSE(is_excused(last_contact + 10s, back)) << "it began before the outage was noticed";
  EXPECT_FALSE(is_excused(last_contact - 1s, back));
  EXPECT_TRUE(is_excused(last_contact - 1s, last_contact));
}

TEST_F(Servers, R19_AMinuteWithoutALinkCostsEvenALoneFeedNothing) {
  web.serve(feed_url, rss());
  subscribe();
  run_for(1min);
  web.link_is_dead = true;
  about(feed_url, "refresh");
  run_for(1min);
  web.link_is_dead = false;
  run_for(35s);
  EXPECT_THAT(row("stats"), has(R"("errors": 0, "polls": 2)"));
}

TEST_F(Servers, R19_TwoOutagesAreNotOneForAHostThatWasNotTriedBetweenThem) {
  web.serve(feed_url, rss());
  subscribe();
  run_for(1min);
  web.link_is_dead = true;
  about(feed_url, "refresh");
  run_for(20s);
  row("pause", {{"host", "site.test"}, {"for", "5m"}});
  run_for(5min + 20s);
  web.link_is_dead = false;
  run_for(35s);
  EXPECT_THAT(row("stats"), has(R"("errors": 0, "polls": 2)"));
}

TEST_F(Servers, R19_ANewOwnerGivesAHostAMinuteOfItsOwn) {
  web.serve(feed_url, rss());
  subscribe();
  run_for(1min);
  web.link_is_dead = true;
  about(feed_url, "refresh");
  run_for(50s);
  restart();
  run_for(55s);
  EXPECT_EQ(feed(feed_url)["status"], "active");
  run_for(2min);
  EXPECT_EQ(feed(feed_url)["status"], "backoff");
}

TEST_F(Servers, R19_HostsThatHaveNeverAnsweredAreBlamedInTheEndHoweverSeldomTheyAreTried) {
  web.link_is_dead = true;
  row("pace", {{"host", "site0.test"}, {"gap", "10m"}});
  const auto urls = feeds_at("site{}.test", 10, rss());
  import(urls);
  run_for(45min);
  for (const auto& url : urls) EXPECT_EQ(feed(url)["status"], "backoff") << url;
  EXPECT_EQ(row("stats")["nodes"][0]["ready"], true);
}

TEST_F(Servers, P12_ADeadLinkIsNotTakenForAMissingRobotsTxt) {
  web.serve(robots_url, text("User-agent: SereneReader\nDisallow: /"));
  web.link_is_dead = true;
  EXPECT_EQ(code_of(subscribe()), "timeout");
  web.link_is_dead = false;
  EXPECT_EQ(code_of(subscribe()), "robots_disallowed");
}

TEST_F(Servers, R19_AFirstAddOverADeadLinkDoesNotCountAgainstAnImportedFeed) {
  const auto urls = feeds_at("site{}.test", 2, rss());
  web.link_is_dead = true;
  import(urls);
  EXPECT_EQ(code_of(subscribe(urls[0])), "timeout");
  EXPECT_EQ(feed(urls[0])["status"], "active");
  web.link_is_dead = false;
  run_for(1min);
  EXPECT_THAT(row("stats"), has(R"("errors": 0, "polls": 2)"));
}

TEST_F(Servers, R19_OneDeadServerIsNoOutageHoweverManyNamesItHas) {
  const auto urls = feeds_at("site{}.test", 10, rss(), shared);
  import(urls);
  run_for(1min);
  web.silent_addresses = {shared};
  for (const auto& url : urls) about(url, "refresh");
  run_for(3min);
  EXPECT_EQ(row("stats")["errors"], 10);
  EXPECT_EQ(row("stats")["nodes"][0]["ready"], true);
}

}  // namespace
}  // namespace serene
