#include "tests/actors/fixture.hpp"

// The answers to "why did you hit my site last Tuesday?" and "why did this entry come twice?".
namespace serene {
namespace {

using Evidence = NodeTest;

TEST_F(Evidence, AHostsRequestsAreCountedByDayForThirtyDays) {
  web.serve_in_turn(feed_url, {rss().with("ETag", "a"), status(304)});
  subscribe();
  run_for(3 * one_day);
  restart();
  const auto days = [&] { return row("host", {{"host", "site.test"}})["days"]; };
  std::size_t requests = 0;
  for (const auto& count : days()) requests += count["requests"].get<std::size_t>();
  EXPECT_EQ(requests, web.visits_under(site).size());
  EXPECT_THAT(
      days()[1],
      has(R"("day": "2029-01-01", "purpose": "first_add", "status": 200, "requests": 1, "bytes": )" +
          std::to_string(rss().body.size())));
  run_for(30 * one_day);
  EXPECT_EQ(days()[0]["day"], "2029-01-05");
}

TEST_F(Evidence, ACaptureKeepsTheLatestResponsesAndTheirDocuments) {
  const auto target = site + "/target";
  web.serve(feed_url, redirect(302, target).with("Set-Cookie", "visitor=7"));
  web.serve_in_turn(target, {rss(), rss(item("2")).with("ETag", "b"), status(304)});
  subscribe();
  about(feed_url, "capture");
  for (int count = 0; count < 9; ++count) poll();
  const auto kept = rows("responses", {{"url", feed_url}});
  ASSERT_THAT(kept, SizeIs(6));
  EXPECT_EQ(kept[0]["body"], rss(item("2")).body);
  EXPECT_THAT(kept[0]["hops"], ElementsAre(has(R"("status": 302)"), has(R"("status": 200)")));
  EXPECT_THAT(kept[5]["hops"][1]["request_headers"],
              ElementsAre(has(R"("value": "b")"), has(R"("value": "visitor=")")));
  row("capture", {{"url", feed_url}, {"for", "0s"}});
  poll();
  EXPECT_EQ(rows("responses", {{"url", feed_url}}), kept);
}

TEST_F(Evidence, AnEntryEventSaysWhyItCame) {
  const auto post = [](const std::string& id, const std::string& text) {
    return rss("<item><guid>" + id + "</guid><title>Same</title><description>" + text +
               "</description></item>");
  };
  web.serve_in_turn(feed_url, {post("1", "a"), post("1", "b"),
                               rss(item("2") + "<item><title>Same</title><link>/x</link></item>")});
  subscribe();
  poll();
  poll();
  EXPECT_THAT(column(events("entry"), "/cause"),
              ElementsAre("no entry of the feed was known", "a change of its text",
                          "no known entry has its GUID, link, title or text",
                          "it shares with known entries only its title"));
}

TEST_F(Evidence, TheForecastPeaksWhenTheFeedPosts) {
  std::string items;
  for (int week = 1; week <= 10; ++week) items += dated_item(time.now() - 7 * week * one_day + 33h);
  web.serve(feed_url, rss(items));
  subscribe();
  const auto tuesday = rows("forecast", {{"url", feed_url}}).at(1);
  const auto hours = tuesday["hours"].get<std::vector<double>>();
  EXPECT_EQ(tuesday["day"], "Tuesday");
  EXPECT_EQ(std::ranges::max_element(hours) - hours.begin(), 9);
}

TEST_F(Evidence, ResumeSaysThatItCannotEndAHostsOwnPause) {
  web.serve(feed_url, status(429));
  subscribe();
  EXPECT_THAT(reply_to({"resume", {{"host", "site.test"}}}).warnings,
              ElementsAre(HasSubstr("it answered 429")));
}

}  // namespace
}  // namespace serene
