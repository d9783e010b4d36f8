#include "tests/actors/fixture.hpp"

// What a poll sends, and what it makes of the answer.
namespace serene {
namespace {

class Polls : public NodeTest {
 protected:
  Json poll_answered(const Answer& answer) {
    web.serve(feed_url, answer);
    if (web.log().empty()) import({feed_url});
    run_until_visit(feed_url, web.count(feed_url) + 1);
    run_for(10s);
    return feed();
  }

  // If-None-Match and If-Modified-Since of the next poll.
  std::vector<std::string> next_conditions() {
    poll_answered(status(304));
    const auto visit = web.visits(feed_url).back();
    return {visit.header("If-None-Match"), visit.header("If-Modified-Since")};
  }

  static Answer tagged(const Answer& answer, const std::string& etag, const std::string& date) {
    return answer.with("ETag", etag).with("Last-Modified", date);
  }

  std::vector<std::string> entry_titles() { return column(events("entry"), "/entry/title"); }

  const std::string new_home = "https://new.test/feed";
};

TEST_F(Polls, P3_R7_ValidatorsComeBackByteForByte) {
  for (const auto* etag : {R"("plain")", R"(W/"weak")", "unquoted", R"("x-gzip")", "\"\xE9\""}) {
    poll_answered(tagged(rss(), etag, "monday, 1-Jan-29 0:00 +0100"));
    EXPECT_THAT(next_conditions(), ElementsAre(etag, "monday, 1-Jan-29 0:00 +0100"));
  }
  EXPECT_EQ(web.visits(feed_url).front().header("If-None-Match"), "");
}

TEST_F(Polls, P3_TheFirstAddsValidatorsServeTheFirstPollEvenThroughARedirect) {
  web.serve(feed_url, redirect(302, new_home));
  web.serve(new_home, rss().with("etag", "a"));
  subscribe();
  poll();
  EXPECT_EQ(web.visits(new_home).at(1).header("If-None-Match"), "a");
}

TEST_F(Polls, R7_A200ReplacesBothValidators) {
  poll_answered(tagged(rss(), "a", "Monday"));
  poll_answered(rss().with("ETag", "b"));
  EXPECT_THAT(next_conditions(), ElementsAre("b", ""));
  poll_answered(rss(item("2")).with("Last-Modified", "Tuesday"));
  EXPECT_THAT(next_conditions(), ElementsAre("", "Tuesday"));
}

TEST_F(Polls, R7_A304ReplacesOnlyThoseItCarries) {
  poll_answered(tagged(rss(), "a", "Monday"));
  poll_answered(status(304).with("ETag", "b"));
  EXPECT_THAT(next_conditions(), ElementsAre("b", "Monday"));
  EXPECT_THAT(next_conditions(), ElementsAre("b", "Monday"));
}

TEST_F(Polls, R7_NoValidatorIsTakenFromAnErrorOrABodyThatFailedToParse) {
  poll_answered(tagged(rss(), "a", "Monday"));
  auto truncated = rss(item("1") + item("2"));
  truncated.body.resize(truncated.body.size() - 20);
  EXPECT_EQ(poll_answered(tagged(truncated, "b", "Tuesday"))["last_error"]["code"], "not_a_feed");
  poll_answered(tagged(status(500), "c", "Wednesday"));
  EXPECT_THAT(next_conditions(), ElementsAre("a", "Monday"));
  EXPECT_THAT(entry_titles(), ElementsAre("Post 1"));
}

TEST_F(Polls, R7_A304ThatNobodyAskedForIsAFailure) {
  EXPECT_THAT(poll_answered(status(304).with("ETag", "a")), has(R"("failures": 1, "etag": null)"));
}

TEST_F(Polls, TheBodyDecidesWhatIsNewWhateverTheValidatorsSay) {
  poll_answered(rss(item("1")).with("ETag", "same"));
  poll_answered(rss(item("2") + item("1")).with("ETag", "same"));
  poll_answered(rss(item("2") + item("1")));
  EXPECT_THAT(entry_titles(), ElementsAre("Post 1", "Post 2"));
}

TEST_F(Polls, AnIdenticalBodyIsNotParsedAgain) {
  // Read again under this label, the title would change.
  const auto document = rss(item("\xC3\xA9"));
  poll_answered(document);
  poll_answered(document.with("Content-Type", "text/xml; charset=iso-8859-1"));
  EXPECT_THAT(entry_titles(), ElementsAre("Post \xC3\xA9"));
}

TEST_F(Polls, AnEntryThatLeavesAndReturnsIsListedAgainButIsNoNews) {
  poll_answered(rss(item("1") + item("2")));
  poll_answered(rss(item("2")));
  EXPECT_THAT(column(rows("entries", {{"url", feed_url}}), "/id"), ElementsAre("2"));
  poll_answered(rss(item("2") + item("1")));
  EXPECT_THAT(column(rows("entries", {{"url", feed_url}}), "/id"), ElementsAre("2", "1"));
  EXPECT_THAT(events("entry"), SizeIs(2));
}

TEST_F(Polls, AnEditIsAnUpdateWithTheSameKeyAndAnotherRevision) {
  poll_answered(rss(item("1", "<description>Draft</description>")));
  poll_answered(rss(item("1", "<description>Final</description>")));
  const auto logged = events("entry");
  ASSERT_THAT(column(logged, "/change"), ElementsAre("new", "updated"));
  EXPECT_EQ(logged[0]["entry"]["key"], logged[1]["entry"]["key"]);
  EXPECT_NE(logged[0]["entry"]["revision"], logged[1]["entry"]["revision"]);
}

TEST_F(Polls, RelativeLinksResolveAgainstTheFinalUrl) {
  web.serve(new_home, rss(item("1", link_to("posts/1"))));
  poll_answered(redirect(302, new_home));
  EXPECT_THAT(column(events("entry"), "/entry/url"), ElementsAre("https://new.test/posts/1"));
}

TEST_F(Polls, ABotChallengeIsNamedAndBacksOff) {
  for (const auto& answer : {status(403), status(503), html("")}) {
    const auto challenged = poll_answered(answer.with("cf-mitigated", "challenge"));
    EXPECT_EQ(challenged["last_error"]["code"], "bot_challenge");
    EXPECT_EQ(challenged["status"], "backoff");
  }
  EXPECT_EQ(web.count(feed_url), 3);
}

TEST_F(Polls, EachKindOfFailureHasItsCode) {
  const std::vector<std::pair<Answer, std::string>> failures{
      {status(404), "http_error"},     {status(302), "http_error"},
      {status(429), "rate_limited"},   {stall(), "timeout"},
      {broken(ErrorCode::dns), "dns"}, {broken(ErrorCode::tls), "tls"},
      {html(""), "not_a_feed"},        {broken(ErrorCode::connect), "connect"}};
  for (const auto& [answer, code] : failures) {
    EXPECT_EQ(poll_answered(answer)["last_error"]["code"], code);
  }
}

TEST_F(Polls, R3_AFaultOfOursIsNoFailureOfTheFeed) {
  web.serve_in_turn(feed_url, {broken(ErrorCode::unavailable), rss()});
  import({feed_url});
  run_for(1min);
  EXPECT_THAT(feed(), has(R"("title": "News")"));
  EXPECT_THAT(row("stats"), has(R"("polls": 1, "errors": 0)"));
}

TEST_F(Polls, P15_ARedirectToAHostWhoseNodeIsAwayIsNotAskedForAgainAndAgain) {
  web.serve("https://other.test/feed", broken(ErrorCode::out_of_reach));
  for (const std::string command : {"subscribe", "preview"}) {
    web.serve(feed_url + command, redirect(302, "https://other.test/feed"));
    EXPECT_EQ(code_of(about(feed_url + command, command)), "unavailable");
    EXPECT_EQ(web.count(feed_url + command), 1) << command;
  }
}

TEST_F(Polls, ARepeatedSubscribeIsNotRefusedIfItLeavesTheFeedSubscribed) {
  for (const bool was_stored : {false, true}) {
    const auto url = feed_url + (was_stored ? "-stored" : "-lost");
    web.serve_in_turn(url, {broken(ErrorCode::out_of_reach), status(404)});
    const auto answer = begin({"subscribe", {{"url", url}}});
    run_until_visit(url, 1);
    if (was_stored) import({url});
    run_for(1min);
    EXPECT_EQ(await(answer).error.value().code,
              was_stored ? ErrorCode::unavailable : ErrorCode::http_error);
  }
}

TEST_F(Polls, R11_R8_AFeedHasOneNameAndItsPathAndQueryAreUntouched) {
  const std::string name = "https://xn--bcher-kva.test/A/%7e?b=1&a=%2F";
  web.serve(name, rss());
  EXPECT_EQ(subscribe("HTTPS://B\xC3\xBC"
                      "cher.test:443/A/%7e?b=1&a=%2F#top")["url"],
            name);
  EXPECT_EQ(subscribe(name)["url"], name);
  EXPECT_EQ(web.count(name), 1);
}

TEST_F(Polls, R11_ThreePollsThroughPermanentRedirectsMoveTheFeed) {
  web.serve(site + "/via", redirect(308, new_home));
  web.serve_in_turn(new_home, {rss().with("ETag", "a"), status(304)});
  poll_answered(redirect(301, "/via"));
  EXPECT_EQ(poll()["fetch_url"], feed_url);
  EXPECT_THAT(poll(),
              has(R"("url": "https://site.test/feed", "fetch_url": "https://new.test/feed")"));
  poll();
  EXPECT_EQ(web.count(feed_url), 3);
  EXPECT_EQ(web.count(new_home), 4);
  // The first event gives the imported feed its title.
  EXPECT_THAT(column(events("feed"), "/fetch_url"), ElementsAre(feed_url, new_home));
}

TEST_F(Polls, R11_ATemporaryRedirectAnywhereOnTheWayMovesNothing) {
  web.serve(site + "/via", redirect(302, new_home));
  web.serve(new_home, rss());
  for (int polls = 0; polls < 5; ++polls) {
    EXPECT_EQ(poll_answered(redirect(301, "/via"))["fetch_url"], feed_url);
  }
}

TEST_F(Polls, R11_TheThreeMustBeInARowToOneValidFeed) {
  web.serve(new_home, rss());
  web.serve(new_home + "2", rss());
  web.serve(site + "/parked", html(""));
  for (const auto& interruption :
       {rss(), status(500), redirect(301, new_home + "2"), redirect(301, "/parked")}) {
    poll_answered(redirect(301, new_home));
    poll_answered(redirect(301, new_home));
    EXPECT_EQ(poll_answered(interruption)["fetch_url"], feed_url);
  }
  poll_answered(redirect(301, "/parked"));
  EXPECT_EQ(poll_answered(redirect(301, "/parked"))["fetch_url"], feed_url);
}

TEST_F(Polls, R11_ABounceBetweenTwoNamesIsReportedAsALoop) {
  web.serve(new_home, redirect(302, feed_url));
  const auto bounced = poll_answered(redirect(301, new_home));
  EXPECT_EQ(bounced["last_error"]["code"], "redirect_loop");
  EXPECT_EQ(bounced["fetch_url"], feed_url);
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(Polls, P15_OneRequestAnswersAllWhoAddOrPreviewAtTheSameMoment) {
  web.serve(feed_url, rss());
  std::vector<Pending> askers;
  for (const auto* name : {"subscribe", "subscribe", "preview", "subscribe"}) {
    askers.push_back(begin({name, {{"url", feed_url}}}));
  }
  for (const auto& asker : askers) EXPECT_FALSE(await(asker).error);
  subscribe();
  EXPECT_EQ(web.count(feed_url), 1);
  EXPECT_THAT(events("entry"), SizeIs(1));
}

TEST_F(Polls, P15_APreviewOfASubscribedFeedComesFromTheStore) {
  poll_answered(rss());
  const auto preview = about(feed_url, "preview");
  EXPECT_EQ(preview["from_store"], true);
  EXPECT_EQ(preview["entries"][0]["title"], "Post 1");
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(Polls, P15_APreviewFetchesOnceADayAndCausesNothingElse) {
  web.serve(feed_url, rss_linking({site + "/post"}));
  const auto other_asker = begin({"preview", {{"url", feed_url}}});
  EXPECT_EQ(about(feed_url, "preview")["from_store"], false);
  EXPECT_FALSE(await(other_asker).error);
  run_for(24h - 1s);
  EXPECT_EQ(about(feed_url, "preview")["from_store"], true);
  EXPECT_THAT(urls_of(web.visits_under("")), ElementsAre(robots_url, feed_url));
  EXPECT_THAT(rows("feeds"), IsEmpty());
  EXPECT_THAT(rows("events"), IsEmpty());
  run_for(1s);
  EXPECT_EQ(about(feed_url, "preview")["from_store"], false);
}

TEST_F(Polls, P15_AFailedPreviewIsRememberedFor15Minutes) {
  web.serve_in_turn(feed_url, {status(500), rss()});
  EXPECT_EQ(code_of(about(feed_url, "preview")), "http_error");
  run_for(15min - 1s);
  EXPECT_EQ(code_of(about(feed_url, "preview")), "http_error");
  run_for(1s);
  EXPECT_EQ(code_of(about(feed_url, "preview")), "");
}

TEST_F(Polls, P9_APreviewDoesNotBreakAFeedsBackoff) {
  poll_answered(status(500));
  EXPECT_EQ(code_of(about(feed_url, "preview")), "http_error");
  EXPECT_EQ(web.count(feed_url), 1);
}

TEST_F(Polls, ACheckWarnsAndStoresNoFeed) {
  web.serve(feed_url, redirect(301, new_home));
  web.serve(new_home, rss_linking({site + "/post"}));
  const auto checked = check(feed_url).value();
  EXPECT_EQ(checked.entries, 1);
  EXPECT_THAT(checked.warnings, ElementsAre("no entry has a date", HasSubstr("neither ETag"),
                                            "it redirects for good to " + new_home));
  run_for(2h);
  EXPECT_THAT(web.log(), SizeIs(4));
  EXPECT_THAT(rows("feeds"), IsEmpty());
}

}  // namespace
}  // namespace serene
