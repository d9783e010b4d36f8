#include "actors/runtime/actor_stats.hpp"
#include "polling/schedule.hpp"
#include "tests/actors/answers.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

// How soon the real actors find entries, by the polling rule and on a host that cannot keep up.
class Freshness : public NodeTest {
 protected:
  static constexpr Time first_nine = VirtualTime::start + 9h;

  // The latest `listed` posts of a feed that posts at `phase` and every `period` around it.
  static std::vector<Time> posts(Time phase, Duration period, Time now, int listed) {
    const auto long_ago = phase - 100 * period;
    const auto newest = long_ago + (now - long_ago) / period * period;
    std::vector<Time> dates;
    dates.reserve(listed);
    for (int back = 0; back < listed; ++back) dates.push_back(newest - back * period);
    return dates;
  }

  void post_every(const std::string& prefix, Duration period, Time phase = first_nine,
                  int listed = 10) {
    web.serve_under(prefix, [=](const Visit& visit) {
      std::string items;
      for (const Time date : posts(phase, period, visit.start, listed)) items += dated_item(date);
      return rss(items);
    });
  }

  Json set(const std::string& name, const std::string& value, const std::string& url = feed_url) {
    return row("set", {{"url", url}, {name, value}});
  }

  std::size_t polls_since(const std::string& prefix, Time since) const {
    return std::ranges::count_if(web.visits_under(prefix),
                                 [&](const Visit& visit) { return visit.start >= since; });
  }

  // 200 feeds of which one can be polled each minute, though each wants a poll every 15 minutes.
  void build_a_backlog() {
    settings.fetch.host_gap = 1min;
    settings.fetch.max_interval = 15min;
    post_every(site + "/quiet", 30 * one_day);
    post_every(site + "/busy", 2h);
    import(numbered(site + "/quiet", 190));
    import(numbered(site + "/busy", 10));
    run_for(8h);
  }
};

TEST_F(Freshness, R9_TheActorsPollWhenTheRuleSays) {
  post_every(feed_url, 7 * one_day, first_nine + one_day);
  import({feed_url});
  run_for(22 * one_day);

  const auto visits = web.visits(feed_url);
  FeedRecord replayed;
  std::optional<Time> previous;
  std::vector<Time> listed;
  for (std::size_t index = 0; index + 1 < visits.size(); ++index) {
    const auto now = visits[index].end;
    const auto dates = posts(first_nine + one_day, 7 * one_day, visits[index].start, 10);
    Findings findings{.listed = dates.size(), .previous_poll = std::exchange(previous, now)};
    std::ranges::set_difference(dates, listed, std::back_inserter(findings.dates), std::greater{});
    if (!findings.dates.empty()) replayed.history = learn(replayed.history, findings, now);
    if (!listed.empty() && !findings.dates.empty()) {
      EXPECT_LT(now - dates.front(), 10min);
    }
    listed = dates;
    schedule_after_success(replayed, {Url::parse(feed_url).value(), {}, settings.fetch, now});
    EXPECT_THAT(visits[index + 1].start - replayed.next_poll_at.value(), between(0s, 2s));
  }
  EXPECT_EQ(row("stats")["entries"], 13);
  EXPECT_THAT(feed()["next_poll_reason"].get<std::string>(),
              HasSubstr("it usually posts on Tuesdays at 09:00"));
}

TEST_F(Freshness, R9_AFeedStoredWithoutAHistoryStartsFromItsSeenEntries) {
  post_every(feed_url, one_day);
  subscribe();
  stop_node();
  const auto key = key_of(shard_of("site.test"), Table::feed, feed_url);
  auto record = decode<FeedRecord>(disk.get(key).value());
  record.history = {};
  ASSERT_TRUE(disk.write({{Operation::Kind::put, key, encode(record)}}));
  EXPECT_THAT(poll()["next_poll_reason"].get<std::string>(), HasSubstr("usually posts at 09:00"));
}

TEST_F(Freshness, R9_RefreshesThatFindNothingTeachNothing) {
  web.serve(feed_url, rss());
  subscribe();
  for (int count = 0; count < 12; ++count) poll();
  EXPECT_EQ(web.count(feed_url), 13);
  EXPECT_EQ(feed()["interval_seconds"], 3600);
}

TEST_F(Freshness, R9_AFeedsOwnBoundsHoldAtOnceAndDragEachOther) {
  web.serve(feed_url, rss());
  subscribe();
  EXPECT_THAT(set("max_interval", "300s"), has(R"("max_interval": "5m", "min_interval": null)"));
  run_until_visit(feed_url, 4);
  EXPECT_THAT(waits_between(web.visits(feed_url)), Each(between(5min, 5min + 2s)));
  set("max_interval", "null");
  EXPECT_THAT(set("min_interval", "2d"), has(R"("interval_seconds": 172800)"));
  restart();
  run_until_visit(feed_url, 5);
  EXPECT_THAT(waits_between(web.visits(feed_url)).back(), between(48h, 48h + 2s));
  EXPECT_EQ(code_of(set("min_interval", "4m")), "usage");
  EXPECT_EQ(code_of(set("priority", "high", site + "/other")), "not_found");
}

TEST_F(Freshness, R10_NoSettingShortensABackoff) {
  web.serve(feed_url, status(503).with("Retry-After", "18000"));
  import({feed_url});
  run_for(1min);
  set("max_interval", "5m");
  run_until_visit(feed_url, 2);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(just(5h)));
}

TEST_F(Freshness, R9_PriorityDoublesOrHalvesAFeedsShareOfPolls) {
  post_every(site + "/f/", 317min);
  for (const std::string priority : {"low", "normal", "high"}) {
    row("subscribe", {{"url", (site + "/f/").append(priority)}, {"priority", priority}});
  }
  run_for(10 * one_day);
  const auto polls = [&](const char* name) {
    return static_cast<double>(web.count(site + "/f/" + name));
  };
  EXPECT_NEAR(polls("high") / polls("normal"), 2, 0.5);
  EXPECT_NEAR(polls("normal") / polls("low"), 2, 0.5);
}

TEST_F(Freshness, R3_TenThousandFeedsThatPostAtNineSwampNeitherHostNorNode) {
  post_every(site + "/nine", one_day, first_nine, 4);
  post_every("https://other.test/feed", one_day, first_nine + 20min);
  import(numbered(site + "/nine", 10'000));
  import({"https://other.test/feed"});
  run_for(first_nine + 30min - time.now());

  EXPECT_EQ(polls_since("https://other.test/feed", first_nine + 20min), 1);
  std::size_t feed_actors = 0;
  node().actor_stats().for_each(Kind::feed, [&](const auto&) { ++feed_actors; });
  EXPECT_LE(feed_actors, 3);
  const auto stats = row("stats");
  EXPECT_GT(stats["overdue"], 5'000);
  EXPECT_LT(stats["lag_seconds"], 10);
  EXPECT_THAT(row("host", {{"host", "site.test"}}),
              has(R"("feeds": 10000, "round_seconds": 10000)"));
  run_for(4h);
  EXPECT_EQ(row("stats")["entries"], 50'011);
}

TEST_F(Freshness, R3_ABacklogFavoursLikelyAndImportantFeedsAndStarvesNone) {
  build_a_backlog();
  set("priority", "high", site + "/busy0");
  set("priority", "low", site + "/quiet0");
  const auto since = time.now();
  run_for(2 * one_day);
  // In plain turns each feed would get 14 polls.
  EXPECT_GT(polls_since(site + "/busy1", since), 50);
  EXPECT_GT(2 * polls_since(site + "/busy0", since), 3 * polls_since(site + "/busy1", since));
  for (const auto& url : numbered(site + "/quiet", 190)) {
    EXPECT_THAT(waits_between(web.visits(url)),
                testing::AllOf(SizeIs(testing::Gt(3)), Each(between(15min, 14h))));
  }
  EXPECT_LT(row("stats")["lag_seconds"], 300);
}

TEST_F(Freshness, R3_ARefreshGoesAheadOfTheBacklog) {
  build_a_backlog();
  for (const auto& url : {site + "/quiet7", site + "/quiet150"}) {
    const auto before = web.count(url);
    about(url, "refresh");
    run_for(5min + 10s);
    EXPECT_EQ(web.count(url), before + 1);
  }
}

TEST_F(Freshness, R2_APaceHoldsAtOnceAndAfterARestartButCrawlDelayWins) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 3"));
  web.serve_under(feed_url, rss());
  import(numbered(feed_url, 9));
  const auto next_wait = [&] {
    const auto count = web.visits_under(feed_url).size();
    while (web.visits_under(feed_url).size() == count) run_for(1s);
    return waits_between(web.visits_under(site)).back();
  };
  EXPECT_THAT(next_wait(), just(3s));
  row("pace", {{"host", "site.test"}, {"gap", "40s"}});
  EXPECT_THAT(next_wait(), just(40s));
  restart();
  EXPECT_THAT(row("host", {{"host", "site.test"}}), has(R"("gap": 40, "spacing": 40)"));
  EXPECT_THAT(next_wait(), at_least(40s));
  row("pace", {{"host", "site.test"}, {"gap", "1s"}});
  EXPECT_THAT(next_wait(), just(3s));
  EXPECT_THAT(row("pace", {{"host", "site.test"}}), has(R"("gap": null)"));
}

TEST_F(Freshness, SubscribingToAFeedThatWasOnlyImportedIsAFirstAdd) {
  settings.fetch.min_interval = 2h;  // so that no feed is retried meanwhile
  settings.fetch.host_gap = 10s;
  web.serve_under(feed_url, rss());
  web.serve(site + "/", html("<link rel=alternate type=application/rss+xml href=/feed0>"));
  import(numbered(feed_url, 100));
  import({site + "/"});
  run_for(1s);
  // The first is already queued at the host, and the second is far behind.
  for (const auto& url : {feed_url + "1", feed_url + "99"})
    EXPECT_EQ(subscribe(url)["title"], "News");
  EXPECT_EQ(subscribe(site + "/")["error"]["candidates"][0], feed_url + "0");
  EXPECT_TRUE(subscribe(site + "/")["error"].contains("retry_at"));
  run_for(30min);
  for (const auto& url : {feed_url + "1", feed_url + "99", site + "/"})
    EXPECT_EQ(web.count(url), 1);
}

TEST_F(Freshness, SubscribingDuringAnImportedFeedsPollUsesThatPoll) {
  web.serve(feed_url, rss().taking(5s));
  import({feed_url});
  run_until_in_flight(feed_url);
  EXPECT_EQ(subscribe()["title"], "News");
  EXPECT_EQ(web.count(feed_url), 1);
}

}  // namespace
}  // namespace serene
