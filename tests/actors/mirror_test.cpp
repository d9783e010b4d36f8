#include "messages/commands/mirror.hpp"

#include "messages/commands/feeds.hpp"
#include "tests/actors/fixture.hpp"
#include "util/compression.hpp"

namespace serene {
namespace {

using State = MirroredFeed::State;

class Mirror : public NodeTest {
 protected:
  template <class C>
  Result<ReplyTo<C>> command(const C& request) {
    const auto reply = std::make_shared<std::optional<Result<std::string>>>();
    node().run(command_of(request),
               [reply](const Result<std::string>& answer) { *reply = answer; });
    time.run_until([&] { return reply->has_value(); }, 1min);
    return reply->value().map(decode<ReplyTo<C>>);
  }

  Result<ReplyTo<AddToMirror>> add(const std::string& url = feed_url,
                                   const std::string& token = "reader") {
    auto added = command(AddToMirror{Url::parse(url).value(), token});
    run_for(10s);
    return added;
  }

  Result<MirroredFeed> read(const std::string& url = feed_url) {
    return command(ReadMirror{Url::parse(url).value(), true}).map([](const auto& reply) {
      return reply.rows.at(0);
    });
  }

  std::string document(const std::string& url = feed_url) {
    const auto feed = read(url);
    if (!feed) return feed.error().message;
    return decompressed(feed->document.compressed, MirroredDocument::most_bytes).value_or("none");
  }

  // As a publisher that honours its ETag.
  void publish(const Answer& answer, const std::string& etag) {
    web.serve_under(feed_url, [=](const Visit& visit) {
      return visit.header("If-None-Match") == etag ? status(304) : answer.with("ETag", etag);
    });
  }

  std::vector<std::string> conditions() const {
    std::vector<std::string> etags;
    for (const auto& visit : web.visits(feed_url)) etags.push_back(visit.header("If-None-Match"));
    return etags;
  }

  Rows all_events() { return rows("events"); }

  const Answer first = rss(item("1", link_to(site + "/1")));
  const Answer second = rss(item("2") + item("1", link_to(site + "/1")));
};

TEST_F(Mirror, AFeedThatOnlyItWantsHasItsDocumentAndNothingElse) {
  publish(first, "\"1\"");
  EXPECT_EQ(read()->state, State::unknown);
  ASSERT_TRUE(add());
  EXPECT_EQ(document(), first.body);
  publish(second, "\"2\"");
  run_for(one_day);
  restart();
  EXPECT_EQ(document(), second.body);
  EXPECT_THAT(urls_of({web.log().begin(), web.log().end()}),
              Each(testing::AnyOf(feed_url, robots_url)));
  EXPECT_THAT(all_events(), IsEmpty());
  EXPECT_EQ(stored(Table::entry), 0);
  EXPECT_THAT(feed(), has(R"("wanted_by": "mirror")"));
  EXPECT_THAT(command(ExportFeeds{})->rows, IsEmpty());
  EXPECT_EQ(code_of(about(feed_url, "entries")), "not_found");
}

TEST_F(Mirror, P3_AFeedOfTheApplicationsIsFetchedOnceWithoutValidators) {
  publish(first, "\"1\"");
  subscribe();
  add();
  add();
  poll();
  EXPECT_THAT(conditions(), ElementsAre("", "", "\"1\""));
  EXPECT_EQ(document(), first.body);
  EXPECT_THAT(events("entry"), SizeIs(1));
  EXPECT_THAT(feed(), has(R"("wanted_by": "both")"));
}

TEST_F(Mirror, AFeedThatJoinsDuringItsPollIsFetchedWholeStraightAfter) {
  publish(first, "\"1\"");
  subscribe();
  about(feed_url, "refresh");
  run_until_in_flight(feed_url);
  add();
  EXPECT_EQ(document(), first.body);
}

TEST_F(Mirror, TheApplicationThatSubscribesLaterGetsEveryEntry) {
  publish(first, "\"1\"");
  add();
  EXPECT_THAT(subscribe(), has(R"("wanted_by": "both")"));
  publish(second, "\"2\"");
  poll();
  EXPECT_THAT(events("entry"),
              ElementsAre(has(R"("backfill": true)"), has(R"("backfill": false)")));
  EXPECT_THAT(events("icon"), SizeIs(1));
  EXPECT_EQ(document(), second.body);
  EXPECT_EQ(web.count(feed_url), 3);
}

TEST_F(Mirror, ASubscriptionThatFailsLeavesTheFeedToTheMirror) {
  web.serve_in_turn(feed_url, {first, status(500)});
  add();
  EXPECT_EQ(code_of(subscribe()), "http_error");
  EXPECT_THAT(feed(), has(R"("wanted_by": "mirror")"));
}

TEST_F(Mirror, AnImportOfOneOfItsFeedsBringsTheEntriesThatAreNotKnown) {
  publish(second, "\"2\"");
  add();
  EXPECT_THAT(import({Json{{"url", feed_url}, {"known_ids", {"1"}}}.dump()}), has(R"("added": 1)"));
  run_for(1min);
  poll();
  EXPECT_THAT(conditions(), ElementsAre("", "", "\"2\""));
  EXPECT_THAT(column(events("entry"), "/entry/id"), ElementsAre("2"));
  EXPECT_THAT(column(events("feed"), "/feed/title"), ElementsAre("News"));
  EXPECT_THAT(rows("entries", {{"url", feed_url}}), SizeIs(2));
  EXPECT_EQ(document(), second.body);
}

TEST_F(Mirror, WhatAnImportKnowsOutlastsThePollThatWasUnderWay) {
  web.serve(feed_url, second);
  parser.delay = 30s;
  add();
  import({Json{{"url", feed_url}, {"known_ids", {"1"}}}.dump()});
  run_for(2min);
  EXPECT_THAT(column(events("entry"), "/entry/id"), ElementsAre("2"));
}

TEST_F(Mirror, ADocumentThatIsNotPolledForThreeDaysIsAnErrorToo) {
  web.serve(feed_url, first);
  add();
  row("pause", {{"host", "site.test"}});
  run_for(3 * one_day);
  EXPECT_EQ(document(), first.body);
  run_for(one_day);
  EXPECT_THAT(document(), HasSubstr("has been due since"));
}

TEST_F(Mirror, ItsFeedHasAPreviewAndIsTheSameAsNoneOfTheApplications) {
  const std::string alias = "https://alias.test/feed";
  web.serve(feed_url, first);
  web.serve(alias, redirect(301, feed_url));
  add();
  EXPECT_THAT(about(feed_url, "preview")["entries"], SizeIs(1));
  EXPECT_EQ(subscribe(alias)["same_as"], nullptr);
}

TEST_F(Mirror, TheOldDocumentServesForThreeDaysOfFailure) {
  web.serve_in_turn(feed_url, {first, status(500)});
  add();
  poll();
  run_for(3 * one_day - 1min);
  EXPECT_EQ(document(), first.body);
  run_for(1min);
  EXPECT_THAT(document(), HasSubstr("HTTP 500"));
  web.serve(feed_url, second);
  run_for(one_day);
  EXPECT_EQ(document(), second.body);
}

TEST_F(Mirror, AFeedThatIsGoneOrNeverWasGivesItsCause) {
  web.serve_in_turn(feed_url, {first, status(410)});
  web.serve(site + "/page", html(""));
  web.serve(robots_url, text("User-agent: SereneReader\nDisallow: /closed\n"));
  for (const auto* path : {"/feed", "/page", "/closed", "/missing"}) add(site + path);
  poll();
  EXPECT_EQ(read().error().http_status, 410);
  EXPECT_EQ(read(site + "/page").error().code, ErrorCode::not_a_feed);
  EXPECT_EQ(read(site + "/closed").error().code, ErrorCode::robots_disallowed);
  EXPECT_EQ(read(site + "/missing").error().http_status, 404);
  EXPECT_EQ(web.count(site + "/closed"), 0);
}

TEST_F(Mirror, EightFeedsOfAServerThatAllowsOneRequestInTenSecondsComeWithinHalfAnHour) {
  Time allowed_from;
  web.serve_under(site, [&](const Visit& visit) {
    if (visit.start < allowed_from) {
      const auto wait = std::chrono::ceil<std::chrono::seconds>(allowed_from - visit.start);
      return status(429).with("Retry-After", std::to_string(wait.count()));
    }
    allowed_from = visit.start + 10s;
    return visit.url == robots_url ? status(404) : first;
  });
  const auto urls = numbered(feed_url, 8);
  for (const auto& url : urls) ASSERT_TRUE(command(AddToMirror{Url::parse(url).value(), "reader"}));
  for (const auto end = time.now() + 30min - 10s; time.now() < end; run_for(10s)) {
    for (const auto& url : urls) ASSERT_TRUE(read(url)) << document(url);
  }
  for (const auto& url : urls) EXPECT_EQ(document(url), first.body);
}

TEST_F(Mirror, AFeedThatNobodyReadsForThirtyDaysIsDropped) {
  const auto urls = numbered(feed_url, 3);
  web.serve_under(feed_url, first);
  subscribe(urls[2]);
  for (const auto& url : urls) add(url);
  run_for(20 * one_day);
  EXPECT_EQ(document(urls[0]), first.body);
  run_for(10 * one_day - 1min);
  EXPECT_EQ(stored(Table::document), 3);
  run_for(3 * one_day);
  EXPECT_THAT(feed(urls[0]), has(R"("wanted_by": "mirror")"));
  EXPECT_EQ(code_of(feed(urls[1])), "not_found");
  EXPECT_THAT(feed(urls[2]), has(R"("wanted_by": "application")"));
  EXPECT_EQ(stored(Table::document), 1);
  EXPECT_EQ(stored(Table::mirror_use), 1);
}

TEST_F(Mirror, ATokenAddsNoMoreThanItsLimit) {
  settings.mirror.feeds_per_token = 2;
  const auto urls = numbered("https://site.test/feed", 2);
  for (const auto& url : urls) ASSERT_TRUE(add(url));
  const std::string third = "https://other.test/feed";
  EXPECT_EQ(add(third).error().code, ErrorCode::forbidden);
  EXPECT_EQ(web.count(third), 0);
  EXPECT_TRUE(add("https://another.test/feed", "colleague"));
  about(urls[0], "unsubscribe");
  EXPECT_TRUE(add(third));
}

TEST_F(Mirror, ADocumentBeyondTheBudgetIsAnErrorUntilThereIsRoom) {
  settings.mirror.disk_budget = compressed(first.body).size() * 3 / 2;
  const std::string other = "https://other.test/feed";
  web.serve(other, first);
  publish(first, "\"1\"");
  add(other);
  add();
  poll();
  EXPECT_THAT(document(), HasSubstr("disk_budget"));
  about(other, "unsubscribe");
  poll();
  EXPECT_EQ(document(), first.body);
  EXPECT_THAT(conditions(), ElementsAre("", "\"1\"", ""));
}

}  // namespace
}  // namespace serene
