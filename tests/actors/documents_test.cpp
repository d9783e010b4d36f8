#include <set>

#include "sandbox/documents.hpp"
#include "tests/actors/fixture.hpp"

// What a document can cost: its own request, and nothing more.
namespace serene {
namespace {

class Documents : public NodeTest {
 protected:
  static constexpr std::size_t long_entries = 12;
  const std::string poison{TestParser::poison};

  // It is written in several parts.
  static std::string long_items() {
    std::string items;
    for (std::size_t number = 0; number < long_entries; ++number) {
      items += item(std::to_string(number),
                    "<description>" + std::string(300'000, 'x') + "</description>");
    }
    return items;
  }

  std::vector<std::string> announced_keys() {
    std::vector<std::string> announced;
    for (TextCommand next{"events"};;) {
      const auto page = reply_to(next);
      if (page.rows.empty()) return announced;
      for (const auto& text : page.rows) {
        const auto event = Json::parse(text);
        if (event["type"] == "entry") announced.push_back(event["entry"]["key"]);
      }
      next.arguments["after"] = page.cursor;
    }
  }

  static std::size_t distinct(const std::vector<std::string>& texts) {
    return std::set(texts.begin(), texts.end()).size();
  }
};

TEST_F(Documents, AMatureFeedKeepsItsEntriesPastTheRetentionAndLeavesNothingBehind) {
  std::string items;
  for (int number = 0; number < 100; ++number) items += item(std::to_string(number));
  web.serve_in_turn(feed_url, {rss(items), rss(item("new") + items)});
  subscribe();
  poll();
  EXPECT_THAT(announced_keys(), SizeIs(101));
  const auto listed = rows("entries", {{"url", feed_url}, {"limit", "200"}});
  EXPECT_THAT(listed, SizeIs(101));
  run_for(settings.events.retention + one_day);
  EXPECT_THAT(announced_keys(), IsEmpty());
  EXPECT_EQ(rows("entries", {{"url", feed_url}, {"limit", "200"}}), listed);
  EXPECT_EQ(stored(Table::seen_base), 1);
  about(feed_url, "unsubscribe");
  for (const auto table : {Table::entry, Table::seen, Table::seen_base})
    EXPECT_EQ(stored(table), 0);
}

TEST_F(Documents, AFeedThatEndsItsParserFailsAloneAndSaysWhy) {
  web.serve_in_turn(feed_url, {rss(item(poison)), rss(item(poison)), rss()});
  web.serve(feed_url + "2", rss());
  EXPECT_EQ(code_of(subscribe()), "unreadable");
  import({feed_url, feed_url + "2"});
  run_for(1min);
  EXPECT_THAT(
      feed(),
      has(R"("status": "backoff", "last_error": {"code": "unreadable", "message": "its parser failed",)"
          R"( "http_status": 200})"));
  EXPECT_THAT(feed(feed_url + "2"), has(R"("title": "News", "failures": 0)"));
  run_for(2h);
  EXPECT_THAT(feed(), has(R"("status": "active", "last_error": null)"));
  EXPECT_THAT(rows("actors"), Each(has(R"("restarts": 0)")));
}

TEST_F(Documents, APageThatEndsItsParserIsNotAskedForAgain) {
  web.serve(feed_url, rss_linking({site + "/post"}));
  web.serve(site + "/post", html(poison));
  subscribe();
  run_for(one_day);
  EXPECT_EQ(web.count(site + "/post"), 1);
  EXPECT_THAT(about(site + "/post", "page"),
              has(R"("status": "gone", "last_error": "its parser failed")"));
}

TEST_F(Documents, ARobotsFileThatEndsItsParserAllowsNothingUntilItCanBeRead) {
  web.serve_in_turn(robots_url, {text(poison), text("")});
  web.serve(feed_url, rss());
  import({feed_url});
  run_for(30min);
  EXPECT_EQ(web.count(feed_url), 0);
  EXPECT_THAT(
      feed()["last_error"],
      has(R"("code": "unreadable", "message": "cannot read robots.txt: its parser failed")"));
  run_for(90min);
  EXPECT_THAT(feed(), has(R"("status": "active", "title": "News")"));
}

TEST_F(Documents, ALargeFeedIsStoredWholeWithOneRequest) {
  web.serve(feed_url, rss(long_items() + long_items() + item("last")));
  parser.delay = 1s;
  EXPECT_THAT(subscribe(), has(R"("title": "News")"));
  run_for(10min);
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_THAT(announced_keys(), SizeIs(long_entries + 1));
  EXPECT_EQ(stored(Table::entry), long_entries + 1);
}

TEST_F(Documents, EntriesOfADocumentThatWasCutOffComeOnce) {
  web.serve(feed_url, rss(long_items()));
  parser.fatal_part = 2;
  import({feed_url});
  run_for(1min);
  const auto before = announced_keys().size();
  ASSERT_GT(before, 0);
  ASSERT_LT(before, long_entries);
  EXPECT_THAT(feed(), has(R"("status": "backoff")"));

  parser.fatal_part = 0;
  run_for(2h);
  EXPECT_THAT(announced_keys(), SizeIs(long_entries));
  EXPECT_EQ(distinct(announced_keys()), long_entries);
}

TEST_F(Documents, AnEditInADocumentThatWasCutOffCanBeTakenBack) {
  const auto original = rss(item("a"));
  web.serve_in_turn(
      feed_url,
      {original, rss(item("a", "<description>Edit</description>") + long_items()), original});
  subscribe();
  parser.fatal_part = 2;
  ASSERT_THAT(poll(), has(R"("status": "backoff")"));
  const auto before = announced_keys().size();
  run_for(one_day);
  EXPECT_THAT(announced_keys(), SizeIs(before + 1));
  EXPECT_THAT(rows("entries", {{"url", feed_url}}), ElementsAre(has(R"("summary": null)")));
  EXPECT_EQ(stored(Table::entry), 1);
}

TEST_F(Documents, UnsubscribingInMidDocumentLeavesNothing) {
  web.serve(feed_url, rss(long_items()));
  parser.delay = 1min;
  import({feed_url});
  run_for(150s);
  ASSERT_GT(stored(Table::entry), 0);
  about(feed_url, "unsubscribe");
  run_for(10min);
  for (const auto table : {Table::entry, Table::seen, Table::feed, Table::job})
    EXPECT_EQ(stored(table), 0);
}

TEST_F(Documents, AnEntryWithTooMuchTextComesWithoutIt) {
  web.serve(feed_url, rss(item("1", "<description>" + std::string(largest_entry_text, 'x') +
                                        "</description>")));
  subscribe();
  EXPECT_THAT(about(feed_url, "entries"), has(R"("id": "1", "content_html": null)"));
}

TEST_F(Documents, AFeedThatTheNodeHasNoMemoryForSaysSoWithoutFailing) {
  web.serve_in_turn(feed_url,
                    {broken(ErrorCode::out_of_memory), broken(ErrorCode::out_of_memory), rss()});
  import({feed_url});
  run_for(30min);
  EXPECT_EQ(web.count(feed_url), 2);
  EXPECT_THAT(feed(), has(R"("status": "active", "failures": 0)"));
  EXPECT_THAT(feed()["last_error"]["message"].get<std::string>(), HasSubstr("could not be stored"));
  run_for(1h);
  EXPECT_THAT(feed(), has(R"("title": "News", "last_error": null)"));
}

}  // namespace
}  // namespace serene
