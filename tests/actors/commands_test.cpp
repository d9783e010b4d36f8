#include <algorithm>

#include "actors/host/controls.hpp"
#include "messages/commands/table.hpp"
#include "storage/records.hpp"
#include "tests/actors/fixture.hpp"

// The JSON that outside programs depend on.
namespace serene {
namespace {

using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

std::vector<std::string> names_in(const Json& object) {
  std::vector<std::string> names;
  for (const auto& [name, value] : object.items()) names.push_back(name);
  return names;
}

class Commands : public NodeTest {
 protected:
  Commands() { web.serve_under(feed_url, rss()); }

  // Follows the cursor to the end.
  Rows in_pages(TextCommand command, std::size_t limit) {
    Rows all;
    command.arguments["limit"] = std::to_string(limit);
    for (bool more = true; more;) {
      const auto page = reply_to(command);
      EXPECT_LE(page.rows.size(), limit);
      for (const auto& text : page.rows) all.push_back(Json::parse(text));
      more = !page.rows.empty() && !page.cursor.empty();
      command.arguments["after"] = page.cursor;
    }
    return all;
  }

  Json host(const std::string& name = "site.test") { return row("host", {{"host", name}}); }
};

TEST_F(Commands, SubscribeAnswersWithTheFeed) {
  web.serve(feed_url, rss(link_to("/home")).with("ETag", "a"));
  const auto answer = subscribe(" site.test/feed ");
  EXPECT_THAT(answer, has(R"("url": "https://site.test/feed", "fetch_url": "https://site.test/feed",
      "title": "News", "site_url": "https://site.test/home", "status": "active", "node": "a",
      "icon_url": "https://icons.test/icon.png", "etag": "a", "last_modified": null, "failures": 0,
      "last_poll_at": "2029-01-01T00:00:02Z", "last_error": null)"));
  EXPECT_THAT(answer["next_poll_at"].get<std::string>(),
              testing::MatchesRegex("2029-01-01T01:0.:..Z"));
  EXPECT_THAT(answer["next_poll_reason"].get<std::string>(),
              HasSubstr("no entry has shown when it posts"));
}

TEST_F(Commands, ANodeWithoutAParserAsksForNothing) {
  web.serve(feed_url, rss(link_to("/home")));
  parser.outage = "no parser can be started";
  EXPECT_EQ(code_of(subscribe()), "unavailable");
  EXPECT_THAT(web.visits(robots_url), IsEmpty());
}

TEST_F(Commands, SubscribingToAPageListsItsFeedsUnfetched) {
  web.serve(site + "/", html(R"(<link rel="alternate" type="application/rss+xml" href="/feed">)"));
  EXPECT_THAT(subscribe(site)["error"],
              has(R"("code": "not_a_feed", "candidates": ["https://site.test/feed"])"));
  run_for(2h);
  EXPECT_THAT(web.log(), SizeIs(2));
  EXPECT_THAT(rows("feeds"), IsEmpty());
}

TEST_F(Commands, BadArgumentsAreNamedAndChangeNothing) {
  for (const auto* name : {"feed", "entries", "refresh", "unsubscribe", "icon", "page"}) {
    EXPECT_EQ(code_of(about(feed_url, name)), "not_found") << name;
    EXPECT_EQ(code_of(about("https://", name)), "bad_url") << name;
  }
  EXPECT_EQ(code_of(import({feed_url, "mailto:someone"})), "bad_url");
  for (const TextCommand& command :
       std::vector<TextCommand>{{"dance"},
                                {"feeds", {{"status", "asleep"}}},
                                {"feeds", {{"limit", "-1"}}},
                                {"feeds", {{"after", "?"}}},
                                {"pause", {{"host", "a.test"}, {"for", "ages"}}},
                                {"ack", {{"consumer", "a"}, {"receipt", "zz"}}},
                                {"events", {{"consumer", "a b"}}}}) {
    EXPECT_EQ(code_of(row(command.name, command.arguments)), "usage") << command.name;
  }
  run_for(1h);
  EXPECT_THAT(web.log(), IsEmpty());
}

TEST_F(Commands, EveryDeclaredCommandHasAHandler) {
  const auto refusal_of = [&](const Command& command) {
    std::string message;
    node().run(command, [&](const Result<std::string>& reply) { message = reply.error().message; });
    time.settle();
    return message;
  };
  EXPECT_THAT(refusal_of({"dance"}), HasSubstr("knows no command"));
  for (const auto& spec : control_commands()) {
    // An empty request is damaged, which only the command's handler finds out.
    if (spec.command_for == nullptr) continue;
    EXPECT_THAT(refusal_of({std::string{spec.name}}), HasSubstr("damaged")) << spec.name;
  }
}

TEST_F(Commands, ValuesOfANewerReleaseEndNoActor) {
  subscribe();
  run_for(1min);
  const auto shard = shard_of("site.test");
  const auto rewrite = [&]<class T>(Table table, const std::string& name, void (*edit)(T&)) {
    auto record = decode<T>(disk.get(key_of(shard, table, name)).value());
    edit(record);
    ASSERT_TRUE(disk.write({{.key = key_of(shard, table, name), .value = encode(record)}}));
  };
  rewrite(
      Table::host, "site.test",
      +[](HostRecord& host) { host.recent.back().purpose = Purpose{99}; });
  rewrite(
      Table::feed, feed_url, +[](FeedRecord& feed) {
        feed.status = FeedStatus{99};
        feed.reason = Reason{99};
      });
  ASSERT_TRUE(
      disk.write({{.key = key_of(ScheduledJob{shard, JobKind{99}, "site.test", {}, "s"})}}));
  restart();
  EXPECT_THAT(host()["recent"].back(), has(R"("purpose": "unknown")"));
  EXPECT_THAT(feed(), has(R"("status": "unknown")"));
  EXPECT_THAT(poll(), has(R"("status": "active")"));
  EXPECT_THAT(rows("actors"), Each(has(R"("restarts": 0)")));
}

TEST_F(Commands, UnsubscribeStopsAQueuedPollAndForgetsTheFeed) {
  import(numbered(feed_url, 2));
  run_until_visit(feed_url + "0", 1);
  for (const auto& url : numbered(feed_url, 2)) {
    EXPECT_THAT(about(url, "unsubscribe"), has(R"("unsubscribed": true)"));
  }
  run_for(one_day);
  EXPECT_THAT(web.visits_under(feed_url), SizeIs(1));
  EXPECT_EQ(code_of(feed(feed_url + "0")), "not_found");
  EXPECT_THAT(row("stats"), has(R"("feeds": 0)"));
}

TEST_F(Commands, ImportCountsAndAnswersBeforeAnyPoll) {
  subscribe();
  EXPECT_THAT(import({feed_url, feed_url + "2", "HTTPS://SITE.test/feed2", "https://other.test/"}),
              has(R"("added": 2, "already": 2)"));
  EXPECT_THAT(feed(feed_url + "2"),
              has(R"("status": "active", "title": null, "last_poll_at": null)"));
  run_for(5s);
  EXPECT_THAT(feed(feed_url + "2"), has(R"("title": "News")"));
}

TEST_F(Commands, RefreshPollsOnceAsSoonAsSpacingAllows) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 30"));
  subscribe();
  about(feed_url, "refresh");
  about(feed_url, "refresh");
  EXPECT_THAT(feed()["waiting_for"].get<std::string>(), HasSubstr("30 s apart"));
  run_for(30min);
  EXPECT_THAT(waits_between(web.visits(feed_url)), ElementsAre(just(30s)));
  EXPECT_THAT(feed()["recent_polls"][1], has(R"("status": 200, "outcome": "unchanged")"));
}

TEST_F(Commands, EntriesAreTheSameInEventsStoreAndPreview) {
  web.serve(feed_url, rss(item("3") + item("1") + item("2")));
  const auto previewed = about(feed_url, "preview")["entries"];
  subscribe();
  const auto listed = in_pages({"entries", {{"url", feed_url}}}, 2);
  EXPECT_THAT(column(listed, "/id"), ElementsAre("3", "1", "2"));
  EXPECT_EQ(Json(listed), previewed);
  EXPECT_THAT(names_in(listed.at(0)),
              IsSupersetOf({"key", "revision", "id", "url", "title", "author", "published",
                            "updated", "summary", "content_html", "image_url", "enclosures"}));
  for (const auto& event : events("entry")) {
    EXPECT_THAT(event, has(R"("change": "new", "feed_url": "https://site.test/feed")"));
    EXPECT_EQ(event["at"], in(0s));
    EXPECT_EQ(std::ranges::count(listed, event["entry"]), 1);
  }
}

TEST_F(Commands, FeedsFiltersAndPages) {
  settings.host_groups = {{"blogs.test"}};
  auto urls = numbered("https://host", 40);
  urls.insert(urls.end(),
              {feed_url, site + "/missing", "https://a.blogs.test", "https://b.blogs.test"});
  import(urls);
  run_for(1min);
  const auto all = rows("feeds");
  EXPECT_THAT(all, SizeIs(44));
  for (const std::size_t limit : {1, 7, 44}) EXPECT_EQ(in_pages({"feeds"}, limit), all);
  EXPECT_THAT(in_pages({"feeds", {{"status", "backoff"}}}, 10), SizeIs(43));
  EXPECT_THAT(rows("feeds", {{"node", "a"}}), SizeIs(44));
  EXPECT_THAT(rows("feeds", {{"host", "blogs.test"}}), SizeIs(2));
  EXPECT_THAT(rows("feeds", {{"host", "a.blogs.test"}}), SizeIs(1));
  EXPECT_THAT(column(rows("feeds", {{"host", "SITE.test"}, {"status", "active"}}), "/url"),
              ElementsAre(feed_url));
}

TEST_F(Commands, HostShowsTheRulesTheQueueAndTheLatestRequests) {
  web.serve(robots_url, text("User-agent: *\nCrawl-delay: 10.5"));
  import(numbered(feed_url, 10));
  run_until_visit(feed_url + "0", 1);
  run_for(1s);
  const auto shown = host("https://SITE.test:8080/anything");
  EXPECT_THAT(shown, has(R"("host": "site.test", "node": "a", "crawl_delay": 10.5, "queued": 9,
      "paused_until": null)"));
  EXPECT_THAT(
      shown["recent"].get<Rows>(),
      ElementsAre(has(R"("purpose": "robots", "url": "https://site.test/robots.txt")"),
                  has(R"("purpose": "poll", "url": "https://site.test/feed0", "status": 200)")));
  EXPECT_THAT(column(in_pages({"hosts"}, 1), "/host"),
              UnorderedElementsAre("site.test", "icons.test"));
}

TEST_F(Commands, PauseStopsEveryPurposeDurablyUntilResume) {
  web.serve("https://other.test/",
            bare_rss(declared_icon(site + "/icon") + item("1", link_to(site + "/post"))));
  EXPECT_TRUE(row("pause", {{"host", "site.test"}})["paused_until"].is_string());
  import({feed_url});
  subscribe("https://other.test/");
  restart();
  EXPECT_EQ(code_of(subscribe(feed_url + "2")), "host_paused");
  EXPECT_EQ(code_of(about(feed_url + "2", "preview")), "host_paused");
  EXPECT_EQ(check(feed_url).error().code, ErrorCode::host_paused);
  run_for(3 * one_day + 5min);
  EXPECT_THAT(web.visits_under(site), IsEmpty());
  EXPECT_THAT(feed(), has(R"("failures": 0)"));
  EXPECT_THAT(feed()["waiting_for"].get<std::string>(), HasSubstr("operator"));

  EXPECT_THAT(row("resume", {{"host", "site.test"}}), has(R"("paused_until": null)"));
  run_for(10s);
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_EQ(web.count(site + "/post"), 1);
  run_for(1h);
  EXPECT_EQ(web.count(site + "/icon"), 1);
}

TEST_F(Commands, PauseEndsATransferAndRunsOutByItself) {
  web.serve(feed_url, rss().taking(30s));
  import({feed_url});
  run_until_in_flight(feed_url);
  const auto paused_at = time.now();
  EXPECT_EQ(row("pause", {{"host", "site.test"}, {"for", "90m"}})["paused_until"], in(90min));
  run_for(100min);
  const auto visits = web.visits(feed_url);
  EXPECT_THAT(visits.at(0).end - paused_at, between(0s, 1s));
  EXPECT_THAT(visits.at(1).start - paused_at, just(90min));
  EXPECT_THAT(row("stats"), has(R"("errors": 0)"));
}

TEST_F(Commands, APauseSurvivesItsHostJoiningAGroup) {
  row("pause", {{"host", "a.blogs.test"}});
  settings.host_groups = {{"blogs.test"}};
  restart();
  EXPECT_EQ(code_of(subscribe("https://a.blogs.test/")), "host_paused");
  EXPECT_THAT(row("resume", {{"host", "a.blogs.test"}}), has(R"("host": "blogs.test")"));
  restart();
  EXPECT_EQ(code_of(subscribe("https://a.blogs.test/")), "http_error");
}

TEST_F(Commands, APauseOfAllThatMissedAShardIsNotShownAsWhole) {
  row("pause", {{"all", "true"}});
  EXPECT_TRUE(row("stats")["all_paused_until"].is_string());
  EXPECT_THAT(reply_to({"stats", {}}).warnings, IsEmpty());
  ASSERT_TRUE(
      disk.write({{.key = key_of(7, Table::pause, all_hosts_of(7)), .value = encode(Time{})}}));
  restart();
  EXPECT_TRUE(row("stats")["all_paused_until"].is_null());
  EXPECT_THAT(reply_to({"stats", {}}).warnings, ElementsAre(HasSubstr("for some hosts only")));
}

TEST_F(Commands, AConsumerGetsAgainWhatItHasNotAcknowledged) {
  web.serve(feed_url, rss(item("1") + item("2") + item("3")));
  subscribe();
  const TextCommand read{"events", {{"consumer", "app"}, {"limit", "2"}}};
  const auto first = reply_to(read);
  ASSERT_THAT(first.rows, SizeIs(2));
  EXPECT_EQ(reply_to(read).rows, first.rows);
  run_for(1min);
  EXPECT_THAT(rows("consumers"), ElementsAre(has(R"("name": "app", "lag": 4)")));

  row("ack", {{"consumer", "app"}, {"receipt", first.cursor}});
  restart();
  EXPECT_THAT(column(rows("events", read.arguments), "/type"), ElementsAre("entry", "icon"));
  EXPECT_THAT(rows("consumers"), ElementsAre(has(R"("lag": 2)")));
  EXPECT_THAT(rows("events", {{"consumer", "other"}}), SizeIs(4));
  EXPECT_THAT(in_pages({"events"}, 1), SizeIs(4));
}

TEST_F(Commands, AConsumerCanSeekAndBeRemoved) {
  subscribe();
  run_for(10min);
  const auto between_feeds = in(0s);
  subscribe(feed_url + "2");
  run_for(1min);
  row("consumers seek", {{"name", "app"}, {"time", between_feeds}});
  EXPECT_THAT(column(rows("events", {{"consumer", "app"}}), "/feed_url"),
              ElementsAre(feed_url + "2", feed_url + "2"));
  EXPECT_THAT(row("consumers remove", {{"name", "app"}}), has(R"("removed": true)"));
  EXPECT_THAT(rows("consumers"), IsEmpty());
  EXPECT_EQ(code_of(row("consumers remove", {{"name", "app"}})), "not_found");
}

TEST_F(Commands, StatsCountSinceTheStart) {
  web.serve_in_turn(feed_url, {rss(item("1") + item("2")), status(304)});
  import({feed_url, "https://other.test/missing"});
  run_for(1min);
  poll();
  const auto stats = row("stats");
  EXPECT_THAT(stats, has(R"("feeds": 2, "hosts": 2, "requests": 7, "polls": 3, "not_modified": 1,
      "entries": 2, "errors": 1, "overdue": 0, "idle": true)"));
  EXPECT_THAT(stats["nodes"].get<Rows>(), ElementsAre(has(R"("name": "a", "up": true)")));
  restart();
  EXPECT_THAT(row("stats"), has(R"("feeds": 2, "polls": 0, "entries": 0)"));
  EXPECT_THAT(rows("nodes"),
              ElementsAre(has(R"("name": "a", "up": true, "egress": "192.0.2.1", "shards": 256)")));
}

TEST_F(Commands, ActorsListsEveryKindWithItsDeepestMailboxes) {
  import(numbered(feed_url, 10));
  run_for(1500ms);
  const auto kinds = rows("actors");
  const auto of_kind = [&](const std::string& kind) {
    return *std::ranges::find_if(kinds, [&](const Json& each) { return each["kind"] == kind; });
  };
  ASSERT_THAT(column(kinds, "/kind"), IsSupersetOf({"feed", "host", "page", "robots", "signer"}));
  EXPECT_THAT(of_kind("page"), has(R"("count": 0, "messages": 0, "mailbox": 0, "restarts": 0)"));
  EXPECT_THAT(of_kind("host"),
              has(R"("count": 1, "deepest": [{"name": "site.test", "mailbox": 3}])"));
}

TEST_F(Commands, P16_ARotatedKeyIsPublishedADayBeforeItSignsAndTheOldOneRetires) {
  const auto directory = [&] {
    std::string body;
    node().key_directory([&](const Result<HttpResponse>& response) { body = response->body; });
    time.settle();
    return body;
  };
  const auto signature_of_a_poll = [&] {
    poll();
    return web.visits(feed_url).back().header("Signature-Input");
  };
  subscribe();
  const auto rotating = rows("keys rotate");
  ASSERT_THAT(column(rotating, "/state"), ElementsAre("signing", "published"));
  const auto ids = column(rotating, "/key_id");
  const auto old_key = public_key(keys->keys.at(0));
  const auto new_key = public_key(keys->keys.at(1));
  EXPECT_THAT(directory(), testing::AllOf(HasSubstr(old_key), HasSubstr(new_key)));
  EXPECT_EQ(code_of(row("keys rotate")), "unavailable");

  restart();
  run_for(24h);
  EXPECT_THAT(signature_of_a_poll(), HasSubstr(ids[0]));
  run_for(1h);
  EXPECT_THAT(signature_of_a_poll(), HasSubstr(ids[1]));
  EXPECT_THAT(column(rows("keys"), "/state"), ElementsAre("retiring", "signing"));
  run_for(2h);
  EXPECT_THAT(column(rows("keys"), "/key_id"), ElementsAre(ids[1]));
  EXPECT_THAT(directory(), testing::Not(HasSubstr(old_key)));
}

}  // namespace
}  // namespace serene
