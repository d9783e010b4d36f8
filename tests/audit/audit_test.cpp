#include "tests/audit/audit.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "tests/audit/fixture.hpp"

// Each test starts from a log that passes, makes one thing wrong, and expects that promise alone
// to be named.
namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(Audit, ACleanLogPassesAlsoThroughAFile) {
  request(5, site + "/favicon.ico", 404);
  request(7, site + "/apple-touch-icon.png", 200).is_image = true;
  page(9, 301).response_headers["location"] = "/moved";
  request(11, site + "/moved", 200);
  poll(hour);
  log.end = End{2 * hour};
  std::stringstream file;
  write_log(log, file);
  const auto verdict = judge(read_log(file));
  EXPECT_THAT(verdict.violations, IsEmpty());
  EXPECT_EQ(verdict.counts.at("signatures verified"), 7);
  EXPECT_EQ(verdict.counts.at("requests: page"), 2);
  EXPECT_EQ(verdict.counts.at("entries delivered"), 2);
}

TEST_F(Audit, AMisspeltMemberIsRefusedWithItsLine) {
  std::istringstream file{"\n{\"type\":\"request\",\"stauts\":200}\n"};
  EXPECT_THAT([&] { read_log(file); },
              testing::ThrowsMessage<std::runtime_error>("line 2: unknown member stauts"));
}

TEST_F(Audit, P5TheFeedsOwnOriginComesAfterItsSite) {
  const std::string home = "https://home.test";
  log.requests.back().feed->site = home + "/";
  request(10, site + "/favicon.ico", 404);
  EXPECT_THAT(broken(), ElementsAre("P5"));
  log.requests.pop_back();
  Seconds at = 10;
  for (const auto* path :
       {"/favicon.ico", "/apple-touch-icon.png", "/apple-touch-icon-precomposed.png"})
    request(at += 2, home + path, 404);
  request(20, site + "/favicon.ico", 404);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, P3ANewUrlsValidatorsMayBeLostOnlyToAFault) {
  for (const Seconds at : {hour, 2 * hour}) {
    poll(at, 302).response_headers["location"] = "/new";
    auto& answer = request(at + 2, site + "/new", 200);
    answer.response_headers["etag"] = "\"2\"";
    answer.feed = log.requests[1].feed;
  }
  EXPECT_THAT(broken(), ElementsAre("P3"));
  log.faults.push_back({"crash", hour + 2.6, hour + 10, "162.220.234.241"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, P3ATagMayBeFollowedOnlyByItsPlainForm) {
  log.requests.back().response_headers["etag"] = R"("1-gzip")";
  auto& sent = poll(hour).headers["if-none-match"];
  sent = R"("1-gzip", "1")";
  EXPECT_THAT(broken(), IsEmpty());
  sent = R"("1-gzip", "2")";
  EXPECT_THAT(broken(), ElementsAre("P3"));
}

TEST_F(Audit, P1AnotherUserAgent) {
  robots().headers["user-agent"] = "curl";
  EXPECT_THAT(broken(), ElementsAre("P1"));
}

TEST_F(Audit, P2AUrlThatNothingNamed) {
  request(10, site + "/", 200);
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(Audit, P2APollAfterUnsubscribing) {
  log.calls.push_back({10, 11, "unsubscribe", feed_url});
  poll(hour);
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(Audit, P3EitherValidatorMissing) {
  for (const char* name : {"if-none-match", "if-modified-since"}) {
    poll(hour).headers.erase(name);
    EXPECT_THAT(broken(), ElementsAre("P3"));
    log.requests.pop_back();
  }
}

TEST_F(Audit, P4APageOfAnEntryWithAnImage) {
  request(10, site + "/2", 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Audit, P4APageFetchedTwice) {
  page(10, 200);
  page(hour, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Audit, P4MoreThanAMegabyte) {
  auto& read = page(10, 200).bytes = 1'000'000;
  EXPECT_THAT(broken(), IsEmpty());
  ++read;
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Audit, P5FaviconBeforeTheDeclaredIcon) {
  log.requests.back().feed->icon = site + "/logo.png";
  request(10, site + "/favicon.ico", 200);
  EXPECT_THAT(broken(), ElementsAre("P5"));
}

TEST_F(Audit, P5SearchingOnAfterAnIconWasFound) {
  request(10, site + "/favicon.ico", 200).is_image = true;
  request(12, site + "/apple-touch-icon.png", 200);
  EXPECT_THAT(broken(), ElementsAre("P5"));
}

TEST_F(Audit, P6APermanentErrorForgotten) {
  page(10, 404);
  expect_limit("P6", 30 * day, 30 * day + 11, [&](Seconds at) { page(at, 404); });
}

TEST_F(Audit, P7ARetryTooSoon) {
  page(100, 500);
  page(131, 500);
  expect_limit("P7", 170, 192, [&](Seconds at) { page(at, 500); });
}

TEST_F(Audit, P7NoRestAfterThreeRetries) {
  failed_round(500);
  expect_limit("P7", 313 + hour, 314 + hour, [&](Seconds at) { page(at, 500); });
}

TEST_F(Audit, P8ARestShorterThanRetryAfterOrAWeek) {
  auto& last = failed_round(429);
  expect_limit("P8", 313 + 7 * day, 314 + 7 * day, [&](Seconds at) { page(at, 200); });
  last.response_headers["retry-after"] = "7200";
  expect_limit("P8", 313 + 7200, 314 + 7200, [&](Seconds at) { page(at, 200); });
}

TEST_F(Audit, P9BackoffThatDoesNotDouble) {
  poll(1000, 500);
  poll(1901, 200);  // a body that is no feed
  expect_limit("P9", 3701, 3702, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, P10RetryAfterIgnored) {
  poll(1000, 429).response_headers["retry-after"] = "Thu, 01 Jan 1970 02:00:00 GMT";
  expect_limit("P10", 7199, 7200, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, P11DisallowStopsAllButTheFirstIcon) {
  robots().text = "User-agent: *\nDisallow: /*.ico$";
  request(10, site + "/favicon.ico", 404);
  EXPECT_THAT(broken(), IsEmpty());
  request(hour, site + "/favicon.ico", 404);
  EXPECT_THAT(broken(), ElementsAre("P11"));
}

TEST_F(Audit, P11PagesKeepTheWholeCrawlDelay) {
  robots().text = "User-agent: *\nCrawl-delay: 300";
  page(100, 500);
  expect_limit("P11", 400, 401, [&](Seconds at) { page(at, 200); });
}

TEST_F(Audit, P12OnlyTheBotsOwnGroupStopsAFeed) {
  robots().text = "User-agent: *\nDisallow: /";
  EXPECT_THAT(broken(), IsEmpty());
  robots().text = "User-agent: serenereader\nDisallow: /";
  EXPECT_THAT(broken(), ElementsAre("P12"));
}

TEST_F(Audit, P12AFeedStoppedByTheWildcardGroup) {
  robots().text = "User-agent: *\nDisallow: /";
  log.calls.push_back({10, 11, "subscribe", site + "/other", "robots_disallowed"});
  EXPECT_THAT(broken(), ElementsAre("P12"));
}

TEST_F(Audit, P13APollKeepsCrawlDelayUpToAMinute) {
  robots().text = "User-agent: *\nCrawl-delay: 300";
  page(1000, 200);
  expect_limit("P13", 1060, 1061, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, P13AFirstAddKeptWaiting) {
  robots().text = "User-agent: *\nCrawl-delay: 30";
  log.calls.push_back({5, 50, "subscribe", site + "/other"});
  request(36, site + "/other", 404);
  EXPECT_THAT(broken(), ElementsAre("P13"));
}

TEST_F(Audit, P13AFirstAddMayWaitForItsRobotsTxtButNoLonger) {
  log.calls.push_back({100, 200, "subscribe", site + "/other"});
  request(100, site + "/robots.txt", 301).response_headers["location"] = "https://b.test/rules";
  auto& rules = request(101, "https://b.test/rules", 200);
  rules.text = "User-agent: *\nCrawl-delay: 12";
  rules.end = 114;
  expect_limit("P13", 127, 115, [&](Seconds at) { request(at, site + "/other", 404); });
}

TEST_F(Audit, P14AServerErrorTakenForADisallow) {
  robots().status = 503;
  log.deliveries.push_back({.at = 9, .logged = 8, .feed_url = feed_url, .status = "disallowed"});
  EXPECT_THAT(broken(), ElementsAre("P14"));
}

TEST_F(Audit, P14ARefusalAfterARedirectIsRememberedForAPreviewButNotForLong) {
  const auto other = site + "/other";
  log.calls.push_back({100, 104, "preview", other, "robots_disallowed"});
  request(101, other, 302).response_headers["location"] = "https://b.test/feed";
  request(102, "https://b.test/robots.txt", 200).text = "User-agent: SereneReader\nDisallow: /";
  request(200, "https://b.test/robots.txt", 503);
  log.calls.push_back({1000, 1001, "preview", other, "robots_disallowed"});
  EXPECT_THAT(broken(), IsEmpty());
  log.calls.push_back({1100, 1101, "preview", other, "robots_disallowed"});
  EXPECT_THAT(broken(), ElementsAre("P14"));
}

TEST_F(Audit, P14OnlyARedirectToAPausedHostBringsBackTheRulesFromBeforeAServerError) {
  robots().text = "User-agent: SereneReader\nDisallow: /other";
  request(100, site + "/robots.txt", 503);
  request(200, site + "/robots.txt", 301).response_headers["location"] = "https://b.test/rules";
  log.calls.push_back({199, 201, "preview", site + "/other", "robots_disallowed"});
  EXPECT_THAT(broken(), ElementsAre("P14"));
  log.calls.push_back({150, 151, "pause", "http://b.test/"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, P12ARedirectOfRobotsTxtNeedNotBeAwaitedWhileAnOperatorHoldsItsTarget) {
  request(2 * day, site + "/robots.txt", 301).response_headers["location"] = "https://b.test/rules";
  poll(2 * day + 100);
  request(2 * day + 300, "https://b.test/rules", 200);
  EXPECT_THAT(broken(), ElementsAre("P12"));
  log.calls.push_back({2 * day + 50, 2 * day + 51, "pause", "http://b.test/"});
  log.calls.push_back({2 * day + 200, 2 * day + 201, "resume", "http://b.test/"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, P12AnAnswerCountsUntilItIsLostThoughItsHopIsMadeAgain) {
  request(2 * day, site + "/robots.txt", 301).response_headers["location"] = "https://b.test/rules";
  request(2 * day + 10, "https://b.test/rules", 200);
  log.faults = {{"crash", 2 * day + 10.6, 2 * day + 15}};
  request(2 * day + 40, "https://b.test/rules", 200).text = "User-agent: *";
  auto& between = poll(2 * day + 20);
  EXPECT_THAT(broken(), IsEmpty());
  between.end = between.at = 2 * day + 5;
  key.sign(between);
  EXPECT_THAT(broken(), ElementsAre("P12"));
}

TEST_F(Audit, P15AFetchForASecondSubscriber) {
  log.calls.push_back({10, 12, "subscribe", feed_url});
  poll(11);
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(Audit, P15AFirstAddThatKeepsStartingAgain) {
  log.calls.push_back({10, 40, "subscribe", site + "/other", "unavailable"});
  for (int count = 0; count < 7; ++count) {
    EXPECT_THAT(broken(), IsEmpty());
    request(11 + 2 * count, site + "/other", 302).response_headers["location"] = "https://b.test/";
  }
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(Audit, P15APreviewThatIgnoresTheStore) {
  log.calls.push_back(
      {.at = 10, .end = 12, .name = "preview", .url = feed_url, .from_store = false});
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(Audit, P16AMissingForgedExpiredOrUnpublishedSignature) {
  const std::array<std::function<void(Request&)>, 4> mistakes{
      [](Request& request) { request.headers.erase("signature"); },
      [](Request& request) { request.headers["signature-agent"] = "\"https://other.test\""; },
      [](Request& request) { request.end = request.at += 100; },
      [](Request& request) { Key{}.sign(request); }};
  for (const auto& mistake : mistakes) {
    mistake(poll(hour));
    EXPECT_THAT(broken(), ElementsAre("P16"));
    log.requests.pop_back();
  }
}

TEST_F(Audit, P16ANewKeyUsedWhileTheOldDirectoryMayBeCached) {
  const Key next;
  log.directories.front().max_age = 2 * hour;
  log.directories.push_back({10, "{\"keys\":[" + key.jwk() + "," + next.jwk() + "]}"});
  expect_limit("P16", hour, 3 * hour, [&](Seconds at) { next.sign(poll(at)); });
}

TEST_F(Audit, P17OnlyAFirstAddMayLeaveFromElsewhere) {
  log.requests.back().from = "192.0.2.1";
  EXPECT_THAT(broken(), IsEmpty());
  poll(hour).from = "192.0.2.1";
  EXPECT_THAT(broken(), ElementsAre("P17"));
}

TEST_F(Audit, P17AnAddressThatIsNotListed) {
  log.address_lists = {{0, R"({"prefixes":[{"ipv4Prefix":"162.220.234.241/32"}]})"}};
  EXPECT_THAT(broken(), ElementsAre("P17"));
}

TEST_F(Audit, R1TwoRequestsInFlightToOneHostOrGroup) {
  log.setup.host_groups = {{"a.test", 1}};
  expect_limit("R1", 3.2, 5,
               [&](Seconds at) { request(at, "http://b.a.test:81/robots.txt", 404); });
}

TEST_F(Audit, R2TheGapRunsFromTheEndOfTheAnswer) {
  expect_limit("R2", 4.4, 4.5, [&](Seconds at) { page(at, 200); });
}

TEST_F(Audit, R18TooManyRequestsToOneAddressAtOnceOrInASecond) {
  const auto ask = [&](Seconds at, const char* name, Seconds takes) {
    auto& added = request(at, std::string{"https://"} + name + ".test/robots.txt", 404);
    added.to = "192.0.2.9";
    added.end = at + takes;
  };
  log.setup.address_connections = 2;
  log.setup.address_rate = 3;
  ask(100, "b", 5);
  ask(101, "c", 5);
  expect_limit("R18", 104.9, 105, [&](Seconds at) { ask(at, "d", 1); });
  for (const auto* name : {"e", "f", "g"}) ask(200 + (name[0] - 'e') * 0.1, name, 0.05);
  expect_limit("R18", 200.9, 201, [&](Seconds at) { ask(at, "h", 1); });
}

TEST_F(Audit, R10OnlyAFeedThatIsGoneIsFetchedForAnotherSubscribe) {
  auto& last_poll = poll(1000, 404);
  log.calls.push_back({1010, 1020, "subscribe", feed_url});
  request(1011, feed_url, 410);
  EXPECT_THAT(broken(), testing::Contains("P9"));
  last_poll.status = 410;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, AnEntryThatIsLost) {
  log.end = End{hour};
  log.deliveries.pop_back();
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(Audit, ARepeatThatCannotBeRecognised) {
  log.deliveries.push_back(log.deliveries.back());
  EXPECT_THAT(broken(), IsEmpty());
  log.deliveries.back().revision = "r3";
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(Audit, AFeedThatIsNoLongerPolled) {
  log.end = End{13 * hour};
  EXPECT_THAT(broken(), IsEmpty());
  log.end = End{14 * hour};
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(Audit, APollMayWaitForTheHostThatItsRobotsTxtRedirectsTo) {
  log.end = End{14 * hour};
  request(13 * hour + 200, "https://b.test/robots.txt", 429);
  EXPECT_THAT(broken(), ElementsAre("delivery"));
  request(13 * hour + 300, site + "/robots.txt", 301).response_headers["location"] =
      "https://b.test/rules";
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, AFirstAddMayBeLostOnlyUntilItsCallEnds) {
  log.faults = {{"crash", 10, 30}};
  request(hour, feed_url, 500);
  EXPECT_THAT(broken(), ElementsAre("P3"));
  log.calls.front().end = 40;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, ACrashExcusesOnlyTheAnswersJustBeforeIt) {
  page(100, 200);
  page(200, 200);
  log.faults = {{"crash", 101, 130}};
  EXPECT_THAT(broken(), IsEmpty());
  log.faults = {{"crash", 103, 130}, {"stop", 101, 130}};
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Audit, ACrashExcusesNothingOfAnotherNodes) {
  page(100, 200);
  page(200, 200);
  for (const char* kind : {"crash", "cut", "freeze"}) {
    log.faults = {{kind, 101, 130, "162.220.234.241"}};
    EXPECT_THAT(broken(), IsEmpty()) << kind;
    log.faults.front().address = "152.55.180.242";
    EXPECT_THAT(broken(), ElementsAre("P4")) << kind;
  }
}

TEST_F(Audit, AnOnDemandAddressCountsAsItsOwnNodes) {
  log.setup.on_demand_addresses = {{"192.0.2.1", "152.55.180.242"}};
  log.requests.back().from = "192.0.2.1";
  log.deliveries.clear();
  log.end = End{hour};
  log.faults = {{"crash", 4, 30, "152.55.180.242"}};
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.front().address = "162.220.234.241";
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(Audit, UncopiedAnswersAreExcusedOnlyForAsLongAsTheFaultSays) {
  page(100, 200);
  page(200, 200);
  for (const char* kind : {"crash", "stop"}) {
    log.faults = {{kind, 110, 130, "162.220.234.241", 9}};
    EXPECT_THAT(broken(), IsEmpty()) << kind;
    log.faults.front().uncopied = 8;
    EXPECT_THAT(broken(), ElementsAre("P4")) << kind;
  }
}

TEST_F(Audit, ACutLinkExcusesOnlyAnAnswerThatHadToCrossIt) {
  log.faults = {{"link", 99, 130, "162.220.234.241"}};
  auto& first = page(100, 200);
  page(200, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
  first.status = 302;
  first.response_headers["location"] = "https://b.test/post";
  request(102, "https://b.test/robots.txt", 404);
  request(104, "https://b.test/post", 200);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, LosingEtcdExcusesOnlyAFirstAdd) {
  log.faults = {{"etcd", 2, 130, "162.220.234.241"}};
  log.deliveries.clear();
  log.end = End{hour};
  EXPECT_THAT(broken(), IsEmpty());
  page(100, 200);
  page(200, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
  log.faults.front().uncopied = 1;
  EXPECT_THAT(broken(), IsEmpty()) << "unless the node could not copy its writes either";
}

TEST_F(Audit, LosingEtcdAndThenALinkExcusesOnlyAnswersDuringBoth) {
  log.faults = {{"etcd", 90, 130, "162.220.234.241"}, {"link", 110, 140, "152.55.180.242"}};
  auto& first = page(100, 200);
  page(200, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
  first.end = first.at = 135;
  EXPECT_THAT(broken(), ElementsAre("P4"));
  first.end = first.at = 115;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, ARunThatIsMostlyExcusedProvesTooLittle) {
  log.setup.most_excused = 0.3;
  page(100, 200);
  page(200, 200);
  poll(hour, 500);
  log.faults = {{"crash", 101, 130}};
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.push_back({"crash", hour + 1, hour + 30});
  EXPECT_THAT(broken(), ElementsAre("allowances"));
}

TEST_F(Audit, ALaterEntryThatIsDeliveredFirst) {
  poll(hour, 200).feed = {.entries = {{"3", "Three", site + "/3", true}}};
  log.deliveries.push_back({2 * hour, hour, "entry", feed_url, "3", "Three", "k3", "r3"});
  log.end = End{3 * hour};
  EXPECT_THAT(broken(), IsEmpty());
  log.deliveries.front().at = 2 * hour + 1;
  EXPECT_THAT(broken(), ElementsAre("order"));
}

TEST_F(Audit, AnAcknowledgedSubscriptionThatVanishes) {
  log.calls.push_back({100, 101, "refresh", feed_url, "not_found"});
  EXPECT_THAT(broken(), ElementsAre("commands"));
  log.calls.push_back({50, 60, "unsubscribe", feed_url, "unavailable"});
  EXPECT_THAT(broken(), IsEmpty());
  log.calls.push_back({70, 71, "subscribe", feed_url});
  log.calls.push_back({hour, hour + 1, "refresh", feed_url, "not_found"});
  EXPECT_THAT(broken(), ElementsAre("commands"));
}

TEST_F(Audit, AnAcknowledgedPauseThatIsForgotten) {
  log.calls.push_back({100, 101, "pause", site});
  log.calls.push_back({hour, hour + 1, "resume", site});
  expect_limit("commands", hour - 1, hour + 1, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, ACrashDoesNotExcuseKeepingTheETagAndLosingTheEntries) {
  log.faults = {{"crash", 4, 30}};
  log.deliveries.clear();
  log.end = End{2 * hour};
  EXPECT_THAT(broken(), IsEmpty());
  poll(hour);
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(Audit, AFreezeExcusesOneLateRequest) {
  freeze(50, 100);
  page(99.9, 200).from = "152.55.180.242";
  request(100.1, site + "/robots.txt", 404);
  EXPECT_THAT(broken(), IsEmpty());
  request(100.2, site + "/robots.txt", 404);
  EXPECT_THAT(broken(), ElementsAre("R1"));
}

TEST_F(Audit, ALateRequestComesFromTheFrozenNodeWithinASecondOfItsWaking) {
  freeze(50, 100);
  const auto uncalled_for = [&](Seconds at) { request(at, site + "/", 200); };
  expect_limit("P2", 99.9, 100, uncalled_for);
  expect_limit("P2", 101.1, 101, uncalled_for);
  request(100.1, site + "/", 200).from = "152.55.180.242";
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(Audit, NoFaultButAFreezeExcusesALateRequest) {
  request(100.1, site + "/", 200);
  for (const char* kind : {"crash", "cut", "stop"}) {
    log.faults = {{kind, 50, 100, "162.220.234.241"}};
    EXPECT_THAT(broken(), ElementsAre("P2")) << kind;
  }
}

TEST_F(Audit, ALateRequestIsStillASignedGetWithTheUserAgent) {
  freeze(50, 100);
  const std::map<std::string, std::function<void(Request&)>> mistakes{
      {"P1", [](Request& request) { request.headers["user-agent"] = "curl"; }},
      {"P2", [](Request& request) { request.method = "POST"; }},
      {"P16", [](Request& request) { Key{}.sign(request); }}};
  for (const auto& [promise, mistake] : mistakes) {
    mistake(page(100.1, 200));
    EXPECT_THAT(broken(), ElementsAre(promise));
    log.requests.pop_back();
  }
}

TEST_F(Audit, ALateSignatureMustHaveBeenValidWhenTheFreezeBegan) {
  freeze(500, 1000);
  expect_limit("P16", 439, 441, [&](Seconds signed_at) {
    auto& late = page(signed_at, 200);
    late.end = late.at = 1000.1;
  });
}

TEST_F(Audit, ALatePollIsExcusedOnlyFromWhatCameDuringTheFreeze) {
  freeze(2000, 2100);
  auto& other = poll(2050, 200);
  other.from = "152.55.180.242";
  other.feed = Feed{};
  other.response_headers = {{"etag", "\"2\""}};
  poll(2100.1);
  EXPECT_THAT(broken(), IsEmpty());
  other.end = other.at = 1950;
  key.sign(other);
  EXPECT_THAT(broken(), ElementsAre("P15", "P3"));
}

TEST_F(Audit, ALatePreviewIsExcusedOnlyFromWhatCameDuringTheFreeze) {
  const auto url = site + "/catalogued";
  log.calls.push_back({.at = 30, .end = 102, .name = "preview", .url = url, .from_store = false});
  freeze(50, 100);
  expect_limit("P15", 40, 60, [&](Seconds at) {
    auto& other = request(at, url, 200);
    other.from = "152.55.180.242";
    other.feed = {.entries = {{"1", "One"}}};
    request(100.1, url, 200);
  });
}

TEST_F(Audit, ARobotsTxtThatCameDuringAFreezeLastsADayFromItsEnd) {
  request(2 * day, site + "/robots.txt", 200);
  freeze(2 * day + 0.1, 2 * day + hour);
  poll(3 * day + hour);
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.back().at = 2 * day + 10;
  EXPECT_THAT(broken(), ElementsAre("P12"));
}

TEST_F(Audit, APollThatAFirstAddInterruptedMayRepeatItsHopOnlyUntilItHasAnAnswer) {
  const auto redirect = [&](Seconds at, const std::string& from, const std::string& to) -> auto& {
    auto& hop = request(at, from, 302);
    hop.response_headers["location"] = to;
    return hop;
  };
  const auto other = site + "/other";
  log.calls.push_back({10, 11, "import", other});
  log.calls.push_back({29, 32, "subscribe", other, "rate_limited"});
  for (const auto* origin : {"https://b.test", "https://c.test"})
    request(15, origin + std::string{"/robots.txt"}, 404);
  redirect(20, other, "https://b.test/feed");
  redirect(30, other, "https://c.test/feed");
  redirect(1000, "https://b.test/feed", "https://c.test/feed");
  redirect(1020, "https://b.test/feed", "https://c.test/feed");
  request(1040, "https://c.test/feed", 404);
  EXPECT_THAT(broken(), IsEmpty());
  redirect(1060, "https://b.test/feed", "https://c.test/feed");
  EXPECT_THAT(broken(), testing::Contains("P2"));
}

TEST_F(Audit, AnImportsETagMayLeaveAsItsNodeWakes) {
  const auto other = site + "/other";
  freeze(100, 110);
  log.calls.push_back({.at = 105, .end = 111, .name = "import", .url = other, .etag = "x"});
  auto& woken = request(110.2, other, 500);
  request(2000, other, 500);
  EXPECT_THAT(broken(), ElementsAre("commands"));
  woken.headers["if-none-match"] = "x";
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, AHopThatIsMadeAgainCountsThoughItIsLate) {
  const auto hop = [&](Seconds at, const char* sent, const char* given) {
    auto& added = request(at, "https://b.test/feed", 200);
    added.headers["if-none-match"] = sent;
    added.response_headers["etag"] = given;
    added.feed = Feed{};
  };
  request(900, "https://b.test/robots.txt", 404);
  log.faults = {{"crash", 1002.6, 1005}};
  freeze(1050, 1060);
  poll(1000, 302).response_headers["location"] = "https://b.test/feed";
  hop(1002, "", "2");
  hop(1060.1, "", "3");
  poll(3000, 302).response_headers["location"] = "https://b.test/feed";
  hop(3002, "3", "3");
  EXPECT_THAT(broken(), IsEmpty());
  log.requests.back().headers["if-none-match"] = "4";
  EXPECT_THAT(broken(), ElementsAre("P3"));
}

TEST_F(Audit, ALateRedirectAndTheSuccessorsAreFollowedOnce) {
  const std::string moved = site + "/moved";
  freeze(1000, 1100);
  auto& successors = poll(1050, 301);
  successors.from = "152.55.180.242";
  successors.response_headers["location"] = moved;
  poll(1100.1, 301).response_headers["location"] = moved;
  auto& first = request(1150, moved, 200);
  first.response_headers["etag"] = "2";
  first.feed = Feed{};
  log.calls.push_back({1199, 1199.1, "refresh", feed_url});
  auto& second = request(1200, moved, 304);
  second.headers["if-none-match"] = "2";
  EXPECT_THAT(broken(), IsEmpty());
  second.headers["if-none-match"] = "3";
  EXPECT_THAT(broken(), ElementsAre("P3"));
}

TEST_F(Audit, APollsRedirectOutlastsAFirstAddButNotAnotherPoll) {
  const std::string other = site + "/other";
  log.calls.push_back({10, 11, "import", other});
  request(20, other, 302).response_headers["location"] = site + "/far";
  log.calls.push_back({1000, 1010, "subscribe", other, "unavailable"});
  request(1001, other, 302).response_headers["location"] = site + "/farther";
  request(3000, site + "/far", 404);
  EXPECT_FALSE(broken().contains("P2"));
  request(2000, other, 404);
  EXPECT_TRUE(broken().contains("P2"));
}

TEST_F(Audit, ALatePageIsExcusedOnlyFromWhatCameDuringTheFreeze) {
  freeze(50, 100);
  expect_limit("P6", 40, 60, [&](Seconds at) {
    page(at, 404).from = "152.55.180.242";
    page(100.1, 404);
  });
}

TEST_F(Audit, ALateRequestDoesNotExcuseTheRedirectThatFollowsIt) {
  robots().text = "User-agent: *\nDisallow: /p";
  freeze(50, 100);
  page(100.1, 301).response_headers["location"] = "/private";
  EXPECT_THAT(broken(), IsEmpty());
  request(102, site + "/private", 200);
  EXPECT_THAT(broken(), ElementsAre("P11"));
}

TEST_F(Audit, ALateRequestMayNotFetchThePageOfAnEntryWithAnImage) {
  freeze(50, 100);
  request(100.1, site + "/2", 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(AuditOfReadiness, ItsRowsSurviveAFile) {
  announced_outage("disk", "a", 100, 200);
  log.reads.push_back({.at = 300, .end = 301, .events = 2, .complete = false, .node = "b"});
  std::stringstream file;
  write_log(log, file);
  const auto copy = read_log(file);
  EXPECT_THAT(copy.readiness.back().hosts, ElementsAre("a.test"));
  EXPECT_EQ(copy.outages.at(0).until, 200);
  EXPECT_EQ(copy.reads.at(0).node, "b");
}

TEST_F(AuditOfReadiness, AReadyNodeThatLeavesADueFeed) {
  log.end = End{1500};
  expect_limit("readiness", 1300, 1200, [&](Seconds at) { poll(at); });
  log.readiness.clear();
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AnOutageThatTheNodeDoesNotAnnounceExcusesNothing) {
  log.outages.push_back({"network", 1000, 1500, "a"});
  log.end = End{1500};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(AuditOfReadiness, OnlyTheFeedsOwnNodeExcusesItByNotBeingReady) {
  log.end = End{5000};
  announced_outage("network", "b", 1000, 5000);
  EXPECT_THAT(broken(), ElementsAre("delivery", "readiness"));
  announced_outage("network", "a", 1000, 5000);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, ANodeThatIsSlowToPollAfterItsOutage) {
  announced_outage("network", "a", 1000, 5000);
  log.end = End{5500};
  expect_limit("readiness", 5200, 5050, [&](Seconds at) { poll(at); });
}

TEST_F(AuditOfReadiness, ShortFaultsExcuseOnlyTheirOwnTime) {
  log.end = End{1500};
  for (const Seconds at : {1100, 1200, 1300, 1400}) log.faults.push_back({"cut", at, at + 10});
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  for (auto& fault : log.faults) fault.until += 50;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AFaultExcusesLatenessOnlyOfItsOwnNodesFeeds) {
  log.end = End{1500};
  log.faults = {
      {.kind = "freeze", .at = 1000, .until = 1490, .address = "152.55.180.242", .node = "b"}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.faults.front().node = "a";
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AFaultExcusesOnlyItsOwnNodeForNotBeingReady) {
  unready("a", 100, 300, "not ready");
  log.faults = {
      {.kind = "etcd", .at = 100, .until = 300, .address = "152.55.180.242", .node = "b"}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.faults.front().node = "a";
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, ASlowAnswerIsExcusedOnlyIfItsHostChangedHands) {
  page(100, 200).end = 106;
  page(200, 200);
  log.faults = {{.kind = "stop", .at = 99, .until = 130, .address = "152.55.180.242", .node = "b"}};
  EXPECT_THAT(broken(), ElementsAre("P4"));
  log.readiness.push_back({105, "a", "ready"});
  log.readiness.push_back({106, "b", "ready", "", {"a.test"}});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, ARestoreOfEtcdExcusesOnlyAnAnswerWhoseHostItTookAway) {
  page(100, 200);
  page(200, 200);
  log.faults = {{"restore", 95, 99}};
  EXPECT_THAT(broken(), ElementsAre("P4"));
  log.readiness.push_back({100.2, "a", "ready"});
  says("a", 107, "ready");
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.front().kind = "etcd";
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Audit, OnlyAPauseAtThatMomentMakesATimeoutDoubtful) {
  auto& cut_off = page(100, 0);
  cut_off.hung_up = true;
  cut_off.end = 115;
  page(120, 200);
  log.calls.push_back({116, 116.5, "pause", site});
  log.calls.push_back({117, 118, "resume", site});
  EXPECT_THAT(broken(), ElementsAre("P7"));
  log.calls.at(1).at = 114.9;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AnOperatorsPauseExcusesAPollUntilSoonAfterTheResume) {
  log.calls.push_back({900, 901, "pause", site});
  log.calls.push_back({2000, 2001, "resume", site});
  log.end = End{3000};
  expect_limit("readiness", 2800, 2650, [&](Seconds at) { poll(at); });
}

TEST_F(AuditOfReadiness, APausedHostExcusesAPollUntilThePauseEnds) {
  request(1000, site + "/robots.txt", 429).response_headers["retry-after"] = "600";
  log.end = End{2000};
  expect_limit("readiness", 1800, 1650, [&](Seconds at) { poll(at); });
}

TEST_F(AuditOfReadiness, AReadThatGivesNothingOfWhatAReadyNodeStored) {
  deliver_at(500);
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.push_back({.at = 200, .end = 201, .complete = false});
  announced_outage("disk", "b", 150, 250);
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  announced_outage("disk", "a", 150, 250);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, OnlyAHandoverOfTheFeedsOwnHostExcusesAReadThatSaysItIsIncomplete) {
  deliver_at(500);
  log.reads.push_back({.at = 200, .end = 201, .complete = false});
  log.readiness.push_back({200, "c", "ready", "", {"b.test"}});
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.readiness.push_back({201, "a", "ready"});
  log.readiness.push_back({202, "c", "ready", "", {"a.test", "b.test"}});
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.back().complete = true;
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.reads.back() = {.at = 300, .end = 301, .complete = false};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(AuditOfReadiness, AHandoverThatEtcdHoldsUpStillExcusesAnIncompleteRead) {
  deliver_at(500);
  log.reads.push_back({.at = 200, .end = 201, .complete = false});
  log.faults = {{"etcd", 202, 215}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.readiness.push_back({216, "a", "ready"});
  log.readiness.push_back({217, "c", "ready", "", {"a.test"}});
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.front().node = "b";
  log.reads.back().node = "a";
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.faults.front().node = "c";
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.front().at = 213;
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(AuditOfReadiness, AnAnswerThatCameDuringAFreezeIsOwedOnceTheNodeWakes) {
  poll(950, 200).feed = {.entries = {{"3", "Three", "", true}}};
  log.faults = {{"freeze", 950.1, 954, "162.220.234.241", 0, "a"}};
  log.deliveries.push_back({990, 954, "entry", feed_url, "3", "Three", "k3", "r3"});
  log.reads = {{953, 954.1}};
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.push_back({956, 957});
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(AuditOfReadiness, AFullLogIsNoExcuseForAnEmptyRead) {
  deliver_at(500);
  unready("a", 150, 205, "log full");
  log.reads.push_back({200, 201});
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(AuditOfReadiness, ANodeThatStaysUnreadyAfterItsCause) {
  unready("a", 100, 300, "not ready");
  log.outages = {{"disk", 100, 200, "a"}, {"disk", 100, 300, "b"}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.outages.front().until = 295;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AFullLogWhileTheConsumerIsUpToDate) {
  unready("a", 100, 900, "log full");
  log.reads.push_back({895, 896});
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.push_back({200, 201});
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.calls.push_back({300, 301, "seek"});
  EXPECT_THAT(broken(), ElementsAre("readiness")) << "the events should have gone by then";
  log.calls.back() = {202, 203, "seek"};
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, R3ABackoffThatNoPublisherCaused) {
  announced_outage("network", "a", 960, 990);
  log.deliveries.push_back({.at = 995, .logged = 970, .feed_url = feed_url, .status = "backoff"});
  expect_limit("R3", 980, 959, [&](Seconds at) { poll(at, 500); });
}

TEST_F(AuditOfReadiness, R3ABackoffMayBeDatedOnlyJustBeforeItsFailure) {
  log.deliveries.push_back({.at = 995, .logged = 970, .feed_url = feed_url, .status = "backoff"});
  expect_limit("R3", 970.6, 970.502, [&](Seconds at) { poll(at, 500); });
}

TEST_F(AuditOfReadiness, AnAnswerThatAFullDiskRefusedIsAskedForOnlyOnceThereIsRoom) {
  announced_outage("disk", "a", 100, 300);
  page(99.9, 200);
  expect_limit("P4", 200, 301, [&](Seconds at) { page(at, 200); });
}

TEST_F(AuditOfReadiness, ASuccessorMayAskAgainThoughTheFullNodeStillListsTheHost) {
  announced_outage("disk", "a", 100, 300);
  page(99.9, 200);
  page(200, 200);
  log.readiness.push_back({201, "b", "ready", "", {"a.test", "b.test"}});
  EXPECT_THAT(broken(), ElementsAre("P4"));
  log.readiness.back().at = 199;
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, OnlyAFrozenNodeMayAskAgainWhileTheDiskIsFull) {
  announced_outage("disk", "a", 100, 300);
  page(99.9, 200);
  page(200, 200).from = "152.55.180.242";
  page(301, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
  log.faults.push_back(
      {.kind = "freeze", .at = 50, .until = 200, .address = "152.55.180.242", .node = "b"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, ASlowAnswerMayBeLostInAHandoverWhateverANodeThatIsCutOffStillLists) {
  log.readiness.push_back({900, "c", "ready", "", {"a.test"}});
  poll(950).end = 950 + log.setup.handover_wait + 1;
  poll(990);
  EXPECT_THAT(broken(), testing::Contains("P15"));
  log.readiness.push_back({950 + log.setup.handover_wait, "c", "ready"});
  EXPECT_THAT(broken(), testing::Not(testing::Contains("P15")));
}

TEST_F(AuditOfReadiness, ASlowAnswerMayBeLostOnlyToATakeoverThatCameBeforeItWasKept) {
  poll(950).end = 950 + log.setup.handover_wait + 1;
  poll(990);
  log.readiness.push_back({900, "c", "ready"});
  log.readiness.push_back({980, "c", "ready", "", {"a.test"}});
  EXPECT_THAT(broken(), testing::Contains("P15"));
  log.readiness.back().at = 950 + log.setup.handover_wait;
  EXPECT_THAT(broken(), testing::Not(testing::Contains("P15")));
  log.readiness.at(2).state = "silent";
  EXPECT_THAT(broken(), testing::Contains("P15"));
}

TEST_F(AuditOfReadiness, AFirstAddMayWaitOnlyForAHandoverDuringItsCall) {
  robots().text = "User-agent: *\nCrawl-delay: 30";
  log.calls.push_back({200, 250, "subscribe", site + "/other", "http_error"});
  request(240, site + "/other", 404);
  for (const Seconds handover : {220, 100}) {
    log.readiness.resize(2);
    log.readiness.push_back({handover, "a", "ready", "", {}});
    log.readiness.push_back({handover + 1, "b", "ready", "", {"a.test", "b.test"}});
    EXPECT_EQ(broken().contains("P13"), handover < 200);
  }
}

TEST_F(AuditOfReadiness, AFirstAddMayWaitForAMinuteAfterItsHostsActorFailed) {
  robots().text = "User-agent: *\nCrawl-delay: 15";
  log.calls.push_back({220, 250, "subscribe", site + "/other", "http_error"});
  request(240, site + "/other", 404);
  log.faults = {
      {.kind = "worker", .at = 179, .until = 180, .address = "162.220.234.241", .node = "a"}};
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.front().until = log.faults.front().at = 170;
  EXPECT_THAT(broken(), ElementsAre("P13"));
}

TEST_F(AuditOfReadiness, AFirstAddMayWaitForAMinuteAfterItsOwnNodesDiskWasFull) {
  robots().text = "User-agent: *\nCrawl-delay: 30";
  log.calls.push_back({200, 250, "subscribe", site + "/other", "http_error"});
  request(240, site + "/other", 404);
  announced_outage("disk", "a", 100, 170);
  announced_outage("disk", "b", 180, 190);
  EXPECT_THAT(broken(), ElementsAre("P13"));
  announced_outage("disk", "a", 180, 190);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AFirstAddMayWaitOnlyForAWriteThatItsOwnNodeIsRepeating) {
  robots().text = "User-agent: *\nCrawl-delay: 15";
  log.calls.push_back({220, 250, "subscribe", site + "/other", "http_error"});
  request(240, site + "/other", 404);
  log.lost_answers = {{164, 226, "a"}, {178, 240, "b"}, {241, 303, "a"}};
  EXPECT_THAT(broken(), ElementsAre("P13"));
  log.lost_answers.push_back({178, 240, "a"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfReadiness, AnotherNodesDiskOrADeadNetworkLosesNoAnswer) {
  announced_outage("disk", "b", 100, 300);
  announced_outage("network", "a", 100, 300);
  page(99.9, 200);
  page(301, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

}  // namespace
}  // namespace audit
