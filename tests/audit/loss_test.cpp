#include <gmock/gmock.h>

#include <span>

#include "tests/audit/fixture.hpp"

// What was shown or acknowledged, which no fault excuses.
namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class AuditOfLoss : public AuditOfReadiness {
 protected:
  // Node "b" serves the feed's host from then on, at first without its newest copies.
  void give_up(Seconds at, Seconds until) {
    log.faults.push_back({"crash", at - 600, until, "162.220.234.241", 0, "a"});
    log.readiness.push_back({at - 600, "a", "silent"});
    log.readiness.push_back({at, "b", "ready", "", {"a.test"}, {"a.test"}});
    log.readiness.push_back({until, "b", "ready", "", {"a.test"}});
  }

  Call& import(Seconds at) {
    log.calls.push_back({at - 20, at - 19, "unsubscribe", feed_url});
    return log.calls.emplace_back(
        Call{.at = at, .end = at + 1, .name = "import", .url = feed_url, .etag = "\"9\""});
  }
};

TEST_F(AuditOfLoss, ACrashDoesNotExcuseLosingAnEntryThatWasListed) {
  log.faults = {{"crash", 4, 30}};
  log.deliveries.clear();
  EXPECT_THAT(broken(), IsEmpty());
  log.listings = {{3.9, feed_url, "1", "One"}};
  EXPECT_THAT(broken(), ElementsAre("shown"));
}

TEST_F(AuditOfLoss, AListedEntryMayComeLateOnlyWhileItsShardIsGivenUp) {
  log.listings = {{5, feed_url, "1", "One"}};
  give_up(700, 800);
  deliver_at(900);
  log.reads = {{750, 751}};
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.push_back({810, 811});
  EXPECT_THAT(broken(), ElementsAre("readiness", "shown"));
  log.calls.push_back({600, 601, "write off"});
  EXPECT_THAT(broken(), ElementsAre("readiness", "shown")) << "there was no loss to write off";
  log.calls.push_back({799, 800, "write off"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfLoss, AConsumerThatIsLeftWithAnEarlierEdit) {
  poll(950, 200).feed = {.entries = {{"1", "Uno", page_url, true}}};
  log.deliveries.push_back({960, 951, "entry", feed_url, "1", "Uno", "k1", "r3"});
  log.deliveries.push_back({970, 965, "entry", feed_url, "1", "One", "k1", "r1"});
  EXPECT_THAT(broken(), ElementsAre("shown"));
  give_up(700, 800);
  EXPECT_THAT(broken(), ElementsAre("shown"));
  log.deliveries.push_back({971, 965, "entry", feed_url, "1", "Uno", "k1", "r3"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfLoss, AnEditIsTheLaterThoughItsHopWasMadeAgainAndFailed) {
  const std::string moved = "https://b.test/feed";
  poll(950, 307).response_headers["location"] = moved;
  request(951, "https://b.test/robots.txt", 404);
  request(953, moved, 200).feed = {.entries = {{"1", "Uno", page_url, true}}};
  log.faults.push_back({"crash", 953.6, 960, "162.220.234.241"});
  request(970, moved, 408);
  log.deliveries.push_back({980, 953, "entry", feed_url, "1", "Uno", "k1", "r3"});
  EXPECT_THAT(broken(), testing::Not(testing::Contains("shown")));
  log.deliveries.push_back({990, 985, "entry", feed_url, "1", "One", "k1", "r1"});
  EXPECT_THAT(broken(), testing::Contains("shown"));
}

TEST_F(AuditOfLoss, AShardThatIsGivenUpMaySayAnOldRefusalAgainUntilItPolls) {
  request(10, site + "/robots.txt", 200).text = "User-agent: SereneReader\nDisallow: /";
  request(20, site + "/robots.txt", 404);
  request(710, site + "/robots.txt", 200);
  log.deliveries.push_back(
      {.at = 791, .logged = 790, .feed_url = feed_url, .status = "disallowed"});
  EXPECT_TRUE(broken().contains("P12"));
  give_up(700, 800);
  EXPECT_FALSE(broken().contains("P12"));
  poll(750);
  EXPECT_TRUE(broken().contains("P12"));
}

TEST_F(AuditOfLoss, AShardThatIsGivenUpForgetsOnlyWhatCameBefore) {
  page(50, 200);
  page(750, 200);
  request(760, feed_url, 500);
  EXPECT_THAT(broken(), ElementsAre("P15", "P3", "P4"));
  give_up(700, 800);
  EXPECT_THAT(broken(), IsEmpty());
  page(770, 200);
  poll(780);
  EXPECT_THAT(broken(), ElementsAre("P4", "P9"));
}

TEST_F(AuditOfLoss, AFirstIconMayBeAskedForAgainIfItsOwnShardIsGivenUp) {
  const std::string icon = "https://c.test/icon.png";
  log.requests.at(1).feed->icon = icon;
  request(8, "https://c.test/robots.txt", 404);
  request(10, icon, 404).from = "192.0.2.1";
  request(750, icon, 404).from = "192.0.2.1";
  EXPECT_THAT(broken(), testing::Contains("P17"));
  log.readiness.push_back({700, "c", "ready", "", {"c.test"}, {"c.test"}});
  EXPECT_THAT(broken(), testing::Not(testing::Contains("P17")));
}

TEST_F(AuditOfLoss, AHopThatAnOldCopyMakesAgainComesAfterThePollsSince) {
  const auto ask = [&](Seconds at, const std::string& sent, const std::string& given) {
    auto& hop = request(at, site + "/moved", 200);
    if (!sent.empty()) hop.headers["if-none-match"] = sent;
    hop.response_headers["etag"] = given;
    hop.feed = log.requests.at(1).feed;
  };
  const auto redirect = [&](Seconds at) {
    request(at, feed_url, 302).response_headers["location"] = site + "/on";
    request(at + 2, site + "/on", 302).response_headers["location"] = site + "/moved";
  };
  redirect(1000);
  ask(1004, "", "2");
  log.faults.push_back({"crash", 1004.6, 1010, "162.220.234.241"});
  request(2000, feed_url, 302).response_headers["location"] = site + "/moved";
  ask(2002, "2", "3");
  give_up(2700, 2800);
  request(2710, site + "/on", 302).response_headers["location"] = site + "/moved";
  ask(2712, "", "4");
  EXPECT_FALSE(broken().contains("P3"));
  log.requests.at(log.requests.size() - 3).headers["if-none-match"] = "9";
  EXPECT_TRUE(broken().contains("P3"));
}

TEST_F(AuditOfLoss, AnOldCopyMayBackOffForAsLongAsItsOwnFailuresAsk) {
  for (const Seconds at : {1000, 2000, 4000, 8000, 16'000, 32'000}) poll(at, 500);
  poll(62'000);
  poll(64'000, 500);
  log.end = End{64'000 + 17 * hour};
  EXPECT_THAT(broken(), testing::Contains("delivery"));
  give_up(63'000, 63'100);
  EXPECT_THAT(broken(), testing::Not(testing::Contains("delivery")));
  log.end = End{64'000 + 18 * hour};
  EXPECT_THAT(broken(), testing::Contains("delivery"));
}

TEST_F(AuditOfLoss, AShardThatIsGivenUpMayCountOnFromEarlierFailures) {
  for (const Seconds at : {1000, 2000, 4000}) poll(at, 500);
  poll(7700);
  poll(8700, 500);
  poll(8700 + 2 * hour);
  log.end = End{9000 + 2 * hour};
  EXPECT_THAT(broken(), testing::Contains("readiness"));
  give_up(8000, 8100);
  EXPECT_THAT(broken(), testing::Not(testing::Contains("readiness")));
  log.requests.back().end = log.requests.back().at = 8700 + 3 * hour;
  log.end = End{9000 + 3 * hour};
  EXPECT_THAT(broken(), testing::Contains("readiness"));
}

TEST_F(AuditOfLoss, APushedPollIsRetriedOnlyIfAnOlderCopyMayHaveItsEntries) {
  log.setup.websub_callback = "https://bot.test/websub";
  log.calls.push_back({649, 649.1, "refresh", feed_url});
  poll(650);
  give_up(700, 800);
  log.calls.push_back({705, 705.1, "push", feed_url});
  auto& pushed = poll(710, 200);
  pushed.response_headers = log.requests.at(1).response_headers;
  auto& listed = pushed.feed.emplace(*log.requests.at(1).feed).entries;
  poll(740);
  EXPECT_FALSE(broken().contains("P15"));
  listed.push_back({"3", "Three", "", true});
  EXPECT_TRUE(broken().contains("P15"));
}

TEST_F(AuditOfLoss, ACleanStopForgetsAnAnswerOnlyIfAnotherNodeIsAwayJustThen) {
  log.readiness.clear();
  log.end.reset();
  poll(1000);
  poll(1020);
  log.faults = {{"stop", 1000.2, 1030, "162.220.234.241"}};
  EXPECT_THAT(broken(), ElementsAre("P15"));
  log.faults.push_back({"cut", 1000.4, 1010, "152.55.180.243"});
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.back().at = 1005;
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfLoss, AnAnswerSoonAfterAFreezeIsForgottenOnlyIfTheShardIsClaimedMeanwhile) {
  poll(950);
  poll(960);
  log.faults = {{"freeze", 943, 948, "162.220.234.241", 0, "a"}};
  EXPECT_TRUE(broken().contains("P15"));
  log.readiness.push_back({950.4, "a", "ready"});
  log.readiness.push_back({958, "b", "ready", "", {"a.test"}});
  EXPECT_FALSE(broken().contains("P15"));
  log.faults.front().kind = "cut";
  EXPECT_FALSE(broken().contains("P15"));
  log.faults.clear();
  EXPECT_TRUE(broken().contains("P15"));
}

TEST_F(AuditOfLoss, AnOlderCopyMayAnswerAPushAgain) {
  log.setup.websub_callback = "https://bot.test/websub";
  log.calls.push_back({90, 90.1, "push", feed_url});
  poll(690);
  poll(710);
  poll(740);
  EXPECT_TRUE(broken().contains("P15"));
  give_up(700, 800);
  EXPECT_FALSE(broken().contains("P15"));
  poll(745);
  EXPECT_TRUE(broken().contains("P15"));
}

TEST_F(AuditOfLoss, AnOlderCopyMayWaitForTheHostThatRobotsTxtRedirectedTo) {
  robots().status = 301;
  robots().response_headers["location"] = "https://c.test/rules";
  request(2, "https://c.test/rules", 200);
  log.calls.push_back({600, 601, "pause", "http://c.test/"});
  log.end = End{3000};
  EXPECT_TRUE(broken().contains("readiness"));
  give_up(700, 800);
  EXPECT_FALSE(broken().contains("readiness"));
  log.calls.push_back({900, 901, "resume", "http://c.test/"});
  EXPECT_TRUE(broken().contains("readiness"));
}

TEST_F(AuditOfLoss, AShardMayPassBetweenTwoFullDisksButNotWaitForANodeThatIsReady) {
  log.outages = {{"disk", 900, 3000, "a"}, {"disk", 900, 3000, "b"}};
  log.readiness.push_back({900, "a", "not ready", "", {"a.test"}});
  log.readiness.push_back({900, "b", "not ready"});
  log.readiness.push_back({901, "a", "not ready"});
  log.readiness.push_back({2900, "b", "not ready", "", {"a.test"}});
  log.end = End{2950};
  const auto leaves_a_poll = [this] {
    return std::ranges::any_of(judge(log).violations, [](const auto& violation) {
      return describe(violation).find("while its node was ready") != std::string::npos;
    });
  };
  EXPECT_THAT(broken(), IsEmpty());
  for (auto& row : std::span{log.readiness}.last(3)) {
    row.state = "ready";
    EXPECT_TRUE(leaves_a_poll()) << row.node << " at " << row.at;
    row.state = "not ready";
  }
}

TEST_F(AuditOfLoss, AShardThatIsGivenUpDoesNotExcuseLosingAnEntry) {
  give_up(700, 800);
  log.deliveries.pop_back();
  EXPECT_THAT(broken(), ElementsAre("delivery"));
}

TEST_F(AuditOfLoss, AShardMayBeGivenUpOnlyWhileACopyIsAway) {
  give_up(700, 800);
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.back().at = 650;
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.faults.back().at = 100;
  log.readiness.pop_back();
  EXPECT_THAT(broken(), ElementsAre("readiness")) << "it was never reported as mended";
}

TEST_F(AuditOfLoss, AnImportsETagIsSentWhateverTheFault) {
  import(100);
  log.faults = {{"crash", 100.5, 110}};
  auto& first = request(120, feed_url, 500);
  EXPECT_THAT(broken(), ElementsAre("commands"));
  first.headers["if-none-match"] = "\"9\"";
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfLoss, OnlyTheEntriesThatAnImportKnewNeedNotBeDelivered) {
  auto& known = import(100).known_ids;
  auto& first = request(120, feed_url, 200);
  first.headers["if-none-match"] = "\"9\"";
  first.feed = {.entries = {{"3", "Three", site + "/3", true}}};
  known = {"2"};
  EXPECT_THAT(broken(), ElementsAre("delivery"));
  known = {"3"};
  EXPECT_THAT(broken(), IsEmpty());
  log.end = End{1100};
  request(1050, feed_url, 200).feed = {.entries = {{"3", "Tres", site + "/3", true}}};
  EXPECT_THAT(broken(), ElementsAre("delivery")) << "an edit is news";
}

TEST_F(AuditOfLoss, AnUnsubscribeThatDoesNotFindItsFeed) {
  log.calls.push_back({100, 110, "unsubscribe", feed_url, "not_found"});
  EXPECT_THAT(broken(), ElementsAre("commands"));
  log.calls.push_back({50, 60, "unsubscribe", feed_url, "unavailable"});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Audit, ATokenWorksFromItsAdditionUntilItsRevocation) {
  log.calls.push_back({10, 11, "add token", "app"});
  log.calls.push_back({50, 51, "remove token", "app"});
  auto& use = log.calls.emplace_back(Call{20, 21, "use token", "app"});
  EXPECT_THAT(broken(), IsEmpty());
  use.error = "unauthorized";
  EXPECT_THAT(broken(), ElementsAre("commands"));
  use = {60, 61, "use token", "app"};
  EXPECT_THAT(broken(), ElementsAre("commands"));
  log.calls.at(2).warned = true;
  EXPECT_THAT(broken(), IsEmpty()) << "a node that was out of reach learns of it later";
  use = {90, 91, "use token", "app"};
  EXPECT_THAT(broken(), ElementsAre("commands"));
}

TEST_F(Audit, CredentialsGoOnlyToTheirFeedAndItsEventsEndWithIt) {
  log.setup.private_feeds = {feed_url};
  log.requests.back().headers["authorization"] = "Bearer x";
  for (auto& event : log.deliveries) event.asked = event.at;
  EXPECT_THAT(broken(), IsEmpty());
  robots().headers["authorization"] = "Bearer x";
  EXPECT_THAT(broken(), ElementsAre("private"));
  robots().headers.erase("authorization");
  log.calls.push_back({5.2, 5.5, "unsubscribe", feed_url});
  EXPECT_THAT(broken(), ElementsAre("private"));
}

}  // namespace
}  // namespace audit
