#include <set>

#include "tests/actors/fixture.hpp"

// Restarts, failing actors, and a store that must not grow for ever.
namespace serene {
namespace {

using Restart = NodeTest;

TEST_F(Restart, R9_FetchesNothingEarlyAndStaysConditional) {
  web.serve(feed_url, rss().with("ETag", "a"));
  subscribe();
  run_for(10min);
  const auto before = feed();
  restart();
  EXPECT_EQ(feed(), before);
  run_until_visit(feed_url, 2);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(jittered(1h)));
  EXPECT_EQ(web.visits(feed_url).back().header("If-None-Match"), "a");
  EXPECT_THAT(web.log(), SizeIs(4));
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(Restart, P9_KeepsTheBackoff) {
  settings.fetch.min_interval = settings.fetch.max_interval = 1min;
  import({feed_url});
  for (std::size_t polls = 1; polls <= 4; ++polls) {
    run_until_visit(feed_url, polls);
    restart();
  }
  EXPECT_THAT(waits_between(web.visits(feed_url)),
              ElementsAre(jittered(15min), jittered(30min), jittered(1h)));
}

TEST_F(Restart, R4_KeepsAHostsPause) {
  settings.fetch.min_interval = 2h;  // so that no feed is retried meanwhile
  web.serve(feed_url + "0", status(429).with("Retry-After", "1800"));
  import(numbered(feed_url, 2));
  run_for(1min);
  restart();
  run_for(40min);
  EXPECT_THAT(waits_between(web.visits_under(feed_url)), ElementsAre(just(30min)));
}

TEST_F(Restart, R2_EveryHostCountsAsJustContacted) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 40"));
  web.serve(feed_url, rss().taking(10s));
  import({feed_url});
  run_until_in_flight(feed_url);
  run_for(9s);
  restart();
  const auto restarted_at = time.now();
  run_until_visit(feed_url, 2);
  EXPECT_THAT(web.visits(feed_url).back().start - restarted_at, between(40s, 41s));
  EXPECT_THAT(feed(), has(R"("title": "News", "failures": 0)"));
}

TEST_F(Restart, R2_ATransferThatWasCutOffStillGetsItsGap) {
  web.serve(feed_url, rss().taking(10s));
  import({feed_url});
  run_until_in_flight(feed_url);
  run_for(1s);
  restart();
  run_until_visit(feed_url, 2);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(between(1s, 2s)));
}

// One kind of actor fails while a request of one kind is in flight.
class FailingActor : public NodeTest,
                     public testing::WithParamInterface<std::tuple<Kind, std::string>> {};

TEST_P(FailingActor, R1_R2_NothingIsLostAndNoSpacingBroken) {
  const auto& [kind, during] = GetParam();
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 5").taking(3s));
  web.serve_under(site + "/page", html(og_image("/picture.png")).taking(3s));
  web.serve(site + "/icon", png().taking(3s));
  const std::vector urls{feed_url, feed_url + "2", feed_url + "3"};
  for (const std::string suffix : {"", "2", "3"}) {
    const auto link = link_to((site + "/page").append(suffix));
    web.serve(feed_url + suffix, bare_rss(declared_icon("/icon") + item("1", link)).taking(3s));
  }
  import(urls);
  run_until_in_flight(during == "robots" ? robots_url : site + "/" + during);
  run_for(1s);
  node().actor_stats().kill(kind);
  run_for(40min);

  for (const auto* type : {"entry", "image", "icon"}) {
    EXPECT_THAT(column(events(type), "/feed_url"), testing::UnorderedElementsAreArray(urls))
        << type;
  }
  EXPECT_THAT(rows("feeds"), Each(has(R"("status": "active", "failures": 0)")));
  auto visits = web.visits_under(site);
  // Until a robots.txt has arrived whole, its Crawl-delay is not known.
  if (visits.at(1).url == robots_url) visits.erase(visits.begin());
  EXPECT_THAT(waits_between(visits), Each(at_least(5s)));
  EXPECT_LE(visits.size(), 9);
  EXPECT_GE(node().actor_stats().totals(kind).restarts, 1);
}

std::vector<std::tuple<Kind, std::string>> failures() {
  using enum Kind;
  std::vector<std::tuple<Kind, std::string>> all{{feed, "robots"}, {feed, "feed"},
                                                 {page, "page"},   {image_lookup, "page"},
                                                 {icon, "icon"},   {icon_search, "icon"}};
  for (const auto kind : {host, registry, scheduler, robots, servers, signer}) {
    for (const auto* during : {"robots", "feed", "page", "icon"}) all.emplace_back(kind, during);
  }
  for (const auto kind : {command_router, command_executor, janitor})
    all.emplace_back(kind, "feed");
  return all;
}

INSTANTIATE_TEST_SUITE_P(, FailingActor, testing::ValuesIn(failures()), [](const auto& test) {
  return std::string{name_of(std::get<0>(test.param))} + "_during_" + std::get<1>(test.param);
});

class FailingFirstAdd : public NodeTest, public testing::WithParamInterface<Kind> {};

TEST_P(FailingFirstAdd, IsAnsweredAndCanBeRepeated) {
  web.serve(feed_url, rss().taking(3s));
  const auto first = begin({"subscribe", {{"url", feed_url}}});
  run_until_in_flight(feed_url);
  node().actor_stats().kill(GetParam());
  const bool acknowledged = !await(first).error;
  run_for(2min);
  if (!acknowledged) subscribe();
  EXPECT_THAT(feed(), has(R"("title": "News")"));
  EXPECT_THAT(events("entry"), SizeIs(1));
}

INSTANTIATE_TEST_SUITE_P(, FailingFirstAdd,
                         testing::Values(Kind::feed, Kind::host, Kind::registry,
                                         Kind::command_router, Kind::command_executor),
                         [](const auto& test) { return std::string{name_of(test.param)}; });

class Housekeeping : public NodeTest {
 protected:
  void post_at_every_poll() {
    web.serve_under(feed_url,
                    [](const Visit& visit) { return rss(item(to_rfc3339(visit.start))); });
  }

  void catch_up(const std::string& consumer) {
    const auto page = reply_to({"events", {{"consumer", consumer}, {"limit", "5000"}}});
    row("ack", {{"consumer", consumer}, {"receipt", page.cursor}});
  }
};

TEST_F(Housekeeping, FeedHostPageAndIconActorsLiveOnlyWhileTheyHaveWork) {
  web.serve(feed_url, rss_linking({site + "/post"}));
  subscribe();
  run_for(10min);
  for (const auto& kind : rows("actors")) {
    const std::set<std::string> workers{"feed", "host",         "page",
                                        "icon", "image_lookup", "icon_search"};
    if (!workers.contains(kind["kind"])) continue;
    EXPECT_EQ(kind["count"], 0) << kind;
    EXPECT_GT(kind["messages"], 0) << kind;
  }
}

TEST_F(Housekeeping, EventsAreKeptSevenDays) {
  web.serve(feed_url, rss());
  subscribe();
  run_for(7 * one_day - 1min);
  EXPECT_THAT(events("entry"), SizeIs(1));
  run_for(2h);
  EXPECT_EQ(stored(Table::event), 0);
  EXPECT_THAT(row("stats"), has(R"("event_log_bytes": 0)"));
}

TEST_F(Housekeeping, EventsAreKeptLongerWhileAConsumerNeedsThem) {
  web.serve(feed_url, rss());
  web.serve("https://other.test/", rss());
  subscribe("https://other.test/");
  run_for(1min);
  catch_up("app");  // in another shard than the events that follow
  rows("events", {{"consumer", "mistyped"}});
  subscribe();
  run_for(10 * one_day);
  EXPECT_EQ(stored(Table::event), 2);
  catch_up("app");
  run_for(2h);
  EXPECT_EQ(stored(Table::event), 0);
}

TEST_F(Housekeeping, AFullLogDoesNotHideAFullDisk) {
  settings.events.disk_budget = 1;
  web.serve(feed_url, rss());
  subscribe();
  EXPECT_THAT(column(rows("stats"), "/nodes/0/trouble"), ElementsAre(HasSubstr("event log")));
  disk.full = true;
  EXPECT_THAT(column(rows("stats"), "/nodes/0/trouble"), ElementsAre("the disk is full"));
}

TEST_F(Housekeeping, PollsPauseAtTheDiskBudgetSayWhyAndResumeWhenThereIsRoom) {
  settings.events.disk_budget = 2000;
  post_at_every_poll();
  rows("events", {{"consumer", "app"}});
  subscribe();
  run_for(one_day);
  const auto polls = web.count(feed_url);
  run_for(one_day);
  EXPECT_EQ(web.count(feed_url), polls);
  EXPECT_THAT(events("entry"), SizeIs(polls));
  EXPECT_THAT(feed()["waiting_for"].get<std::string>(),
              testing::ContainsRegex("disk budget.*the consumer \"app\""));
  EXPECT_THAT(row("stats")["nodes"][0], has(R"("ready": false, "overdue": 1)"));

  catch_up("app");
  run_for(1min);
  EXPECT_EQ(web.count(feed_url), polls + 1);
  EXPECT_THAT(feed(), has(R"("waiting_for": null, "failures": 0)"));
}

TEST_F(Housekeeping, AFullLogStopsNoPollWhileItsConsumersKeepUp) {
  settings.events.disk_budget = 5000;
  post_at_every_poll();
  subscribe();
  for (std::size_t polls = 2; polls < 100; ++polls) {
    catch_up("app");
    poll();
    ASSERT_EQ(web.count(feed_url), polls);
    ASSERT_THAT(row("stats")["nodes"][0], has(R"("ready": true)"));
  }
  EXPECT_GT(row("stats")["event_log_bytes"], 3500) << "no more is dropped than it takes";
}

TEST_F(Housekeeping, ANameThatNeverAcknowledgedStopsNoPoll) {
  settings.events.disk_budget = 5000;
  post_at_every_poll();
  subscribe();
  rows("events", {{"consumer", "mistyped"}});
  for (const Shard shard : all_shards()) {
    ASSERT_TRUE(disk.write(
        {{.key = key_of(shard, Table::consumer, "of-0.1.0"), .value = encode(Position{})}}));
  }
  for (std::size_t polls = 2; polls < 100; ++polls) {
    catch_up("app");
    poll();
    ASSERT_EQ(web.count(feed_url), polls);
  }
  const auto consumers = rows("consumers");
  EXPECT_THAT(consumers, ElementsAre(has(R"("has_acknowledged": true, "missed": 0)"),
                                     has(R"("has_acknowledged": false)"),
                                     has(R"("has_acknowledged": false)")));
  EXPECT_GT(consumers.back()["missed"], 0);
}

TEST_F(Housekeeping, AConsumerThatHasAcknowledgedInOneShardHoldsThemAll) {
  web.serve(feed_url, rss());
  subscribe();
  for (const Shard shard : all_shards()) {
    const auto position = shard == shard_of("other.test") ? Position{1, 1} : Position{};
    ASSERT_TRUE(
        disk.write({{.key = key_of(shard, Table::consumer, "app"), .value = encode(position)}}));
  }
  run_for(10 * one_day);
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(Housekeeping, NoEarlierCursorSkipsTheEventsOfARestoredStore) {
  post_at_every_poll();
  subscribe();
  run_for(1min);
  rows("events", {{"consumer", "app"}});
  Batch backup{{Operation::Kind::erase_range, "", "\xFF\xFF"}};
  disk.scan("", "\xFF\xFF", [&](std::string_view key, std::string_view value) {
    backup.push_back({.key = std::string{key}, .value = std::string{value}});
    return true;
  });
  for (int start = 0; start < 3; ++start) {
    restart();
    poll();
  }
  const auto receipt = reply_to({"events", {{"consumer", "app"}}}).cursor;

  stop_node();
  ASSERT_TRUE(disk.write(backup));
  poll();
  poll();
  EXPECT_THAT(rows("events", {{"after", receipt}}), SizeIs(2));
  row("ack", {{"consumer", "app"}, {"receipt", receipt}});
  EXPECT_THAT(rows("events", {{"consumer", "app"}}), SizeIs(2));
}

TEST_F(Housekeeping, OnlyTheListedEntriesAreStored) {
  post_at_every_poll();
  subscribe();
  run_until_visit(feed_url, 20);
  EXPECT_EQ(stored(Table::entry), 1);
  EXPECT_EQ(stored(Table::job), 2);  // the poll and the icon
}

TEST_F(Housekeeping, NothingIsLeftOfAFeedTwoMonthsAfterItWasUnsubscribed) {
  web.serve(site + "/found", html(og_image("/picture.png")));
  web.serve(site + "/throttled", status(503));
  web.serve_in_turn(feed_url, {rss_linking({site + "/found", site + "/throttled"}), status(429)});
  web.serve(site + "/previewed", rss());
  subscribe();
  about(site + "/previewed", "preview");
  web.serve(site + "/alias", redirect(301, "/previewed"));
  subscribe(site + "/alias");
  about(site + "/alias", "unsubscribe");
  about(feed_url, "capture");
  run_for(2h);
  for (const auto table : expiring_tables) {
    if (table != Table::host_days && table != Table::unsubscribed) {
      EXPECT_GT(stored(table), 0) << static_cast<char>(table);
    }
  }
  run_for(2 * one_day);
  about(feed_url, "unsubscribe");
  for (const auto table : {Table::host_days, Table::unsubscribed}) EXPECT_GT(stored(table), 0);
  const auto requests = web.log().size();

  run_for(62 * one_day);
  EXPECT_THAT(web.log(), SizeIs(requests));
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const auto table = static_cast<Table>(letter);
    EXPECT_EQ(stored(table), table == Table::head || table == Table::history ? 256 : 0) << letter;
  }
}

}  // namespace
}  // namespace serene
