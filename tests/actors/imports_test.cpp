#include <set>

#include "tests/actors/fixture.hpp"

// What a reader service needs in order to give up its own fetcher.
namespace serene {
namespace {

using MovingIn = NodeTest;

TEST_F(MovingIn, AnImportedFeedKeepsItsScheduleValidatorsAndKnownEntries) {
  web.serve_in_turn(feed_url,
                    {status(304), rss(item("3") + item("2") + item("1")), rss(item("4"))});
  const Json line{{"url", feed_url},
                  {"etag", "\"old\""},
                  {"next_poll_at", in(3h)},
                  {"known_ids", {"1", 2}},
                  {"priority", "high"}};
  import({line.dump()});
  run_for(179min);
  EXPECT_EQ(web.count(feed_url), 0);
  run_until_visit(feed_url, 1);
  EXPECT_EQ(web.visits(feed_url).at(0).header("If-None-Match"), "\"old\"");
  EXPECT_THAT(feed(), has(R"("status": "active", "failures": 0, "priority": "high")"));
  poll();
  EXPECT_THAT(rows("entries", {{"url", feed_url}}), SizeIs(3));
  poll();
  const auto entries = events("entry");
  EXPECT_THAT(column(entries, "/entry/id"), ElementsAre("3", "4"));
  EXPECT_THAT(entries, Each(has(R"("backfill": false)")));
}

TEST_F(MovingIn, WhatIsOlderThanAllKnownEntriesIsBackfill) {
  const auto known = time.now() - 20 * one_day;
  web.serve(feed_url,
            rss(dated_item(known + one_day) + dated_item(known) + dated_item(known - 1h)));
  import({Json{{"url", feed_url}, {"known_ids", {to_rfc3339(known)}}}.dump()});
  run_for(1min);
  EXPECT_THAT(events("entry"),
              ElementsAre(has(R"("backfill": false)"), has(R"("backfill": true)")));
}

TEST_F(MovingIn, EntriesDatedUpToKnownUntilAreKnownAndLaterOnesAreNews) {
  const auto until = time.now() - 20 * one_day;
  web.serve(feed_url, rss(dated_item(until + 1s) + dated_item(until) + item("undated")));
  import({Json{{"url", feed_url}, {"known_until", to_rfc3339(until)}}.dump()});
  run_for(1min);
  const auto entries = events("entry");
  EXPECT_THAT(column(entries, "/entry/id"), ElementsAre(to_rfc3339(until + 1s), "undated"));
  EXPECT_THAT(entries, ElementsAre(has(R"("backfill": false)"), has(R"("backfill": true)")));
}

TEST_F(MovingIn, AKnownUntilInTheFutureHidesNoLaterPost) {
  import({Json{{"url", feed_url}, {"known_until", in(9h)}, {"next_poll_at", in(2h)}}.dump()});
  web.serve(feed_url, rss(dated_item(time.now() + 1h)));
  run_for(3h);
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(MovingIn, AKnownLinkMatchesAnEntryThatHasAGuidUnlessOthersShareIt) {
  const auto shared = link_to(site + "/all");
  web.serve(feed_url, rss(item("3", shared) + item("2", shared) + item("1", link_to(site + "/1"))));
  import({Json{{"url", feed_url}, {"known_ids", {site + "/1", site + "/all"}}}.dump()});
  run_for(1min);
  EXPECT_THAT(column(events("entry"), "/entry/id"), ElementsAre("3", "2"));
}

TEST_F(MovingIn, RawContentIsThePublishersOwn) {
  settings.raw_content = true;
  const std::string written = "<p class='ad' onclick='x()'>Buy</p>";
  web.serve(feed_url, rss(item("1", "<description><![CDATA[" + written + "]]></description>")));
  subscribe();
  const auto entry = events("entry").at(0)["entry"];
  EXPECT_EQ(entry["content_raw"], written);
  EXPECT_EQ(entry["content_html"], "<p>Buy</p>");
}

TEST_F(MovingIn, PagesAndIconsThatAreOffAreNotRequested) {
  settings.fetch.pages = settings.fetch.icons = false;
  web.serve(feed_url, rss_linking({site + "/article"}));
  subscribe();
  run_for(10 * one_day);
  EXPECT_THAT(urls_of({web.log().begin(), web.log().end()}),
              Each(testing::AnyOf(feed_url, robots_url)));
  settings.fetch.icons = true;
  restart();
  run_for(8 * one_day);
  EXPECT_THAT(events("icon"), SizeIs(1));
}

TEST_F(MovingIn, AFeedThatIsPointedElsewhereKeepsItsNameAndEntries) {
  const std::string moved = "https://new.test/feed";
  web.serve_in_turn(feed_url, {rss(), status(404), rss()});
  web.serve_in_turn(moved, {rss(item("2") + item("1")), status(500)});
  subscribe();
  poll();
  EXPECT_EQ(row("set", {{"url", feed_url}, {"fetch_url", moved}})["fetch_url"], moved);
  run_for(1min);
  EXPECT_THAT(column(events("entry"), "/entry/id"), ElementsAre("1", "2"));
  EXPECT_THAT(column(events("entry"), "/feed_url"), Each(feed_url));
  // The old address may serve a stale feed for ever.
  run_for(5 * one_day);
  EXPECT_EQ(web.count(feed_url), 2);
  row("set", {{"url", feed_url}, {"fetch_url", "null"}});
  run_for(1min);
  EXPECT_THAT(feed(), has(R"("status": "active", "fetch_url": ")" + feed_url + "\""));
}

TEST_F(MovingIn, WithValidatorsAloneWhatIsDatedSinceA304IsNews) {
  const auto old = dated_item(time.now() - 1h);
  web.serve(feed_url, status(304));
  import({Json{{"url", feed_url}, {"etag", "\"old\""}}.dump()});
  run_for(30 * one_day);
  web.serve(feed_url, rss(dated_item(time.now()) + old));
  poll();
  EXPECT_THAT(events("entry"),
              ElementsAre(has(R"("backfill": false)"), has(R"("backfill": true)")));
}

TEST_F(MovingIn, AnUnchangedFeedHasItsLinesTitleAndItsSitesIcon) {
  web.serve(feed_url, status(304));
  web.serve("https://home.test/favicon.ico", png());
  const Json line{{"url", feed_url},
                  {"etag", "\"old\""},
                  {"title", "Tides"},
                  {"site_url", "https://home.test/"}};
  import({line.dump()});
  run_for(6 * one_day);
  EXPECT_THAT(feed(), has(R"("title": "Tides", "icon_url": "https://home.test/favicon.ico")"));
  EXPECT_EQ(web.count("https://home.test/favicon.ico"), 1);
}

TEST_F(MovingIn, AMisspeltMemberRejectsItsLine) {
  EXPECT_THAT(import({Json{{"url", feed_url}, {"known_id", {"1"}}}.dump()}).dump(),
              HasSubstr("did you mean"));
}

TEST_F(MovingIn, AChangeOfTitleBringsTheWholeFeed) {
  web.serve_in_turn(
      feed_url,
      {rss(),
       text("<rss><channel><title>New</title><description>Why</description></channel></rss>")});
  subscribe();
  EXPECT_THAT(events("feed"), IsEmpty());
  poll();
  const auto event = events("feed").at(0);
  EXPECT_THAT(event["changed"], ElementsAre("title", "description", "image_url"));
  EXPECT_THAT(event["feed"], has(R"("title": "New", "description": "Why", "status": "active")"));
}

TEST_F(MovingIn, FeedsThatLeadToOneAddressAreTheSameAsTheFirst) {
  const std::string first = "https://first.test/feed";
  const std::string second = "https://second.test/feed";
  web.serve(feed_url, rss());
  for (const auto& url : {first, second}) web.serve(url, redirect(301, feed_url));
  EXPECT_EQ(subscribe(first)["same_as"], nullptr);
  EXPECT_EQ(subscribe(second)["same_as"], first);
  EXPECT_EQ(subscribe()["same_as"], first);
  EXPECT_EQ(poll(first)["same_as"], nullptr);
  about(first, "unsubscribe");
  EXPECT_EQ(poll()["same_as"], nullptr);
  EXPECT_EQ(poll(second)["same_as"], feed_url);
  EXPECT_THAT(events("feed").back()["changed"], ElementsAre("same_as"));
}

TEST_F(MovingIn, NoFeedIsTheSameAsOneThatIsDeadOrLeadsBackToIt) {
  const std::string other = "https://other.test/feed";
  web.serve(feed_url, rss());
  web.serve(other, redirect(301, feed_url));
  subscribe(other);
  web.serve(other, status(410));
  poll(other);
  EXPECT_EQ(subscribe()["same_as"], nullptr);
  web.serve(other, redirect(302, feed_url));
  EXPECT_EQ(poll(other)["same_as"], feed_url);
  web.serve(other, rss());
  web.serve(feed_url, redirect(302, other));
  EXPECT_EQ(poll()["same_as"], nullptr);
}

TEST_F(MovingIn, AMovedFeedIsListedUnderItsNewHost) {
  web.serve(feed_url, redirect(301, "https://new.test/feed"));
  web.serve("https://new.test/feed", rss());
  subscribe();
  for (int count = 0; count < 3; ++count) poll();
  EXPECT_THAT(rows("feeds", {{"host", "site.test"}}), IsEmpty());
  EXPECT_THAT(column(rows("feeds", {{"host", "new.test"}}), "/url"), ElementsAre(feed_url));
  EXPECT_EQ(row("host", {{"host", "new.test"}})["feeds"], 1);
}

TEST_F(MovingIn, AnErrorHasItsStatusAndItsCandidates) {
  web.serve_in_turn(feed_url,
                    {status(401), rss(),
                     html("<link rel=alternate type=application/atom+xml title=All href=/all>")});
  EXPECT_EQ(subscribe()["error"]["http_status"], 401);
  subscribe();
  EXPECT_THAT(poll()["last_error"]["feeds"],
              ElementsAre(has(R"("title": "All", "type": "application/atom+xml")")));
}

TEST_F(MovingIn, APreviewHasTheFeedsOwnFields) {
  web.serve(feed_url, rss("<language>en</language>"));
  for (int count = 0; count < 2; ++count)
    EXPECT_THAT(about(feed_url, "preview"), has(R"("title": "News", "language": "en")"));
}

TEST_F(MovingIn, PartitionsDivideTheLogAndMayChangeInNumber) {
  std::vector<std::string> urls;
  for (const auto& host : numbered("https://host", 30))
    web.serve(urls.emplace_back(host + ".test/feed"), rss());
  import(urls);
  run_for(1min);
  std::multiset<std::string> read;
  for (const auto* partition : {"1/4", "2/4", "1/3", "2/3", "3/3"}) {
    const auto page = reply_to({"events", {{"consumer", "app"}, {"partition", partition}}});
    const auto before = read.size();
    for (const auto& text : page.rows) {
      if (const auto event = Json::parse(text); event["type"] == "entry")
        read.insert(event["feed_url"].get<std::string>());
    }
    EXPECT_LT(read.size() - before, urls.size() * 2 / 3);
    row("ack", {{"consumer", "app"}, {"receipt", page.cursor}});
  }
  EXPECT_THAT(read, testing::UnorderedElementsAreArray(urls));
  for (const auto* wrong : {"0/4", "5/4", "1/257", "2"})
    EXPECT_EQ(code_of(row("events", {{"partition", wrong}})), "usage");
}

TEST_F(MovingIn, TheEventsOfAWorkerThatHasNotStartedAreKept) {
  const bool is_odd = shard_of("site.test") % 2 == 1;
  std::string other = "other.test";
  while ((shard_of(other) % 2 == 1) == is_odd) other.insert(0, "x");
  for (const auto& url : {feed_url, "https://" + other + "/feed"}) {
    web.serve(url, rss());
    subscribe(url);
  }
  const auto page = reply_to({"events", {{"consumer", "app"}, {"partition", "1/2"}}});
  row("ack", {{"consumer", "app"}, {"receipt", page.cursor}});
  run_for(9 * one_day);
  EXPECT_THAT(column(rows("events", {{"consumer", "app"}, {"partition", "2/2"}}), "/type"),
              Contains("entry"));
}

}  // namespace
}  // namespace serene
