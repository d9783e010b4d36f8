#include <gmock/gmock.h>

#include "tests/audit/fixture.hpp"

// Each allowance ends where its cause does.
namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string address_of_a = "162.220.234.241";

class Allowances : public AuditOfReadiness {
 protected:
  void host_moves(Seconds at) {
    log.readiness.push_back({at, "a", "ready"});
    log.readiness.push_back({at, "b", "ready", "", {"a.test"}});
  }
};

TEST_F(Allowances, AFaultThatTheNodeSurvivesWithItsShardLosesNoAnswer) {
  page(100, 200);
  page(200, 200);
  for (const char* kind : {"freeze", "cut", "service", "link"}) {
    log.faults = {{kind, 100.2, 110, address_of_a, 0, "a"}};
    log.readiness.resize(2);
    EXPECT_THAT(broken(), ElementsAre("P4")) << kind;
    host_moves(109);
    EXPECT_THAT(broken(), IsEmpty()) << kind;
  }
}

TEST_F(Allowances, ACutLinkConcernsOnlyItsTwoEnds) {
  unready("a", 100, 300, "not ready");
  log.faults = {{.kind = "link", .at = 100, .until = 300, .node = "b", .peers = {"c"}}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.faults.front().peers = {"a"};
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Allowances, OnlyAFaultOfTheNodeThatWasAskedExcusesAnIncompleteRead) {
  deliver_at(500);
  log.reads.push_back({.at = 200, .end = 201, .complete = false, .node = "c"});
  log.faults = {{.kind = "cut", .at = 190, .until = 210, .address = "152.55.180.242", .node = "b"}};
  EXPECT_THAT(broken(), ElementsAre("readiness"));
  log.reads.back().node = "b";
  EXPECT_THAT(broken(), IsEmpty());
  log.reads.back().complete = true;
  EXPECT_THAT(broken(), ElementsAre("readiness"));
}

TEST_F(Allowances, AFirstAddMayWaitForTheNodeThatWasAskedToRecover) {
  robots().text = "User-agent: *\nCrawl-delay: 20";
  log.calls.push_back(
      {.at = 200, .end = 230, .name = "subscribe", .url = site + "/other", .node = "c"});
  request(224, site + "/other", 404);
  log.faults = {
      {.kind = "crash", .at = 150, .until = 199, .address = "152.55.180.242", .node = "b"}};
  EXPECT_THAT(broken(), ElementsAre("P13"));
  log.calls.back().node = "b";
  EXPECT_THAT(broken(), IsEmpty());
  log.faults.back().at = 100;
  log.faults.back().until = 110;
  EXPECT_THAT(broken(), ElementsAre("P13"));
}

TEST_F(Allowances, AParserThatIsDownExcusesOnlyAnswersThatNeedIt) {
  announced_outage("parser", "a", 100, 300);
  auto& first = page(99.9, 404);
  page(301, 200);
  EXPECT_THAT(broken(), ElementsAre("P6"));
  first.status = 200;
  EXPECT_THAT(broken(), IsEmpty());
  page(200, 200);
  EXPECT_THAT(broken(), ElementsAre("P4"));
}

TEST_F(Allowances, ADeadGatewayExcusesOnlyATimeoutThatItMayHaveCaused) {
  announced_outage("gateway", "a", 1010, 1040);
  poll(1000, 0).end = 1060;
  poll(1100);
  auto& first = log.requests.at(log.requests.size() - 2);
  EXPECT_TRUE(broken().contains("P9")) << "the publisher hung up";
  first.hung_up = true;
  EXPECT_FALSE(broken().contains("P9"));
  log.outages.back().at = 1061;
  log.outages.back().until = 1070;
  EXPECT_TRUE(broken().contains("P9"));
}

TEST_F(Allowances, AFailedWorkerPutsOffAPollOnlyForOneBackoff) {
  log.faults = {{"worker", 1000, 1001, address_of_a, 0, "a"}};
  log.end = End{2300};
  expect_limit("readiness", 2100, 1950, [&](Seconds at) { poll(at); });
}

TEST_F(Allowances, OnlyARecordedPollEndsTheWaitOfAFailedWorkersJob) {
  log.setup.max_interval = 100;
  log.faults = {{"worker", 90, 91, address_of_a, 0, "a"}};
  log.end = End{900};
  poll(100);
  poll(850);
  EXPECT_TRUE(broken().contains("readiness"));
  log.faults.push_back({"crash", 100.1, 101, address_of_a, 0, "a"});
  EXPECT_FALSE(broken().contains("readiness"));
  log.faults.erase(log.faults.begin());
  EXPECT_TRUE(broken().contains("readiness"));
}

TEST_F(Allowances, ARefusalIsSaidAgainOnlyIfEveryPollSinceMayBeForgotten) {
  auto& rules = request(100, site + "/robots.txt", 200);
  request(200, site + "/robots.txt", 404);
  poll(1000);
  log.deliveries.push_back(
      {.at = 2001, .logged = 2000, .feed_url = feed_url, .status = "disallowed"});
  log.faults = {{"crash", 1000.1, 1100, address_of_a, 0, "a"}};
  EXPECT_TRUE(broken().contains("P12")) << "it was never disallowed";
  rules.text = "User-agent: SereneReader\nDisallow: /";
  EXPECT_FALSE(broken().contains("P12"));
  log.faults.front().at = 1050;
  EXPECT_TRUE(broken().contains("P12")) << "the poll was kept";
  poll(1900);
  log.faults = {{"crash", 1900.1, 1950, address_of_a, 0, "a"}};
  EXPECT_TRUE(broken().contains("P12")) << "the poll before was kept";
}

TEST_F(Allowances, AClockThatWentBackAtMostRepeatsWhatHadPassedOfAHostsPause) {
  log.calls.push_back({1000, 1001, "unsubscribe", feed_url});
  log.calls.push_back({1010, 1011, "import", site + "/other"});
  request(1050, site + "/other", 429).response_headers["retry-after"] = "3000";
  log.calls.push_back({1060, 1061, "unsubscribe", site + "/other"});
  log.faults = {{"clock", 1200, 1300}};
  log.calls.push_back({1400, 1401, "import", site + "/late"});
  log.end = End{4500};
  expect_limit("readiness", 4450, 4350, [&](Seconds at) { request(at, site + "/late", 404); });
}

TEST_F(Allowances, AfterADeadGatewayAHostWaitsOneSpacingMore) {
  robots().text = "User-agent: *\nCrawl-delay: 60";
  log.outages.push_back({"gateway", 1100, 1200, "a"});
  log.end = End{1500};
  expect_limit("readiness", 1400, 1340, [&](Seconds at) { poll(at); });
}

TEST_F(Allowances, AClockThatWentBackAtMostRepeatsAWait) {
  log.faults = {{"clock", 500, 510}};
  log.end = End{2000};
  expect_limit("readiness", 1800, 1650, [&](Seconds at) { poll(at); });
}

TEST_F(Allowances, LatenessCountsAgainstTheCap) {
  log.setup.most_excused = 0.3;
  log.end = End{5100};
  announced_outage("network", "a", 1000, 5000);
  poll(5010);
  EXPECT_THAT(broken(), ElementsAre("allowances"));
  page(5020, 200);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(Allowances, AnAnswerCountsAgainstTheCapUnlessItsETagComesBack) {
  log.setup.most_excused = 0.2;
  log.faults = {{"crash", 4, 30}};
  auto& next = poll(950, 500);
  EXPECT_THAT(broken(), IsEmpty());
  next.headers.erase("if-none-match");
  next.headers.erase("if-modified-since");
  EXPECT_THAT(broken(), ElementsAre("allowances"));
}

TEST_F(Allowances, R3AFrozenNodeMayNoteAFailureAsItWakes) {
  log.end = End{1090};
  freeze(950, 1000);
  poll(949.8, 500);
  poll(970).from = "152.55.180.242";
  log.faults.front().node = "a";
  host_moves(960);
  auto& event = log.deliveries.emplace_back(
      Delivery{.at = 1050, .logged = 1000, .feed_url = feed_url, .status = "backoff"});
  EXPECT_THAT(broken(), IsEmpty());
  event.logged = 1010;
  EXPECT_THAT(broken(), ElementsAre("R3"));
}

TEST_F(Allowances, AForgotten304CountsAgainstTheCapIfThePollIsRepeated) {
  log.setup.most_excused = 0.2;
  poll(950);
  log.faults = {{"crash", 951, 960}};
  EXPECT_THAT(broken(), IsEmpty());
  poll(970);
  EXPECT_THAT(broken(), ElementsAre("allowances"));
}

TEST_F(Allowances, APollThatIsQueuedAtAnotherHostHoldsUpItsOwnForMinutesOnly) {
  log.calls.push_back({10, 11, "import", site + "/other"});
  log.calls.push_back({1060, 1061, "unsubscribe", site + "/other"});
  request(1050, site + "/other", 302).response_headers["location"] = "https://c.test/feed";
  log.end = End{1600};
  expect_limit("readiness", 1500, 1400, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, P9FailuresCountOnThroughAnUnsubscriptionOnlyWhileTheirWaitLasts) {
  poll(hour, 500);
  log.calls.push_back({hour + 10, hour + 11, "unsubscribe", feed_url});
  log.calls.push_back({hour + 20, hour + 21, "import", feed_url});
  expect_limit("P9", hour + 800, hour + 901, [&](Seconds at) { request(at, feed_url, 500); });
}

TEST_F(Audit, R2AnotherOriginsCrawlDelayCountsOnceItHasBeenApplied) {
  const std::string other = "http://a.test:8080";
  log.calls.push_back({10, 11, "import", other + "/feed"});
  request(50, other + "/robots.txt", 200).text = "User-agent: *\nCrawl-delay: 15";
  page(55, 200);
  EXPECT_THAT(broken(), IsEmpty());
  request(895, other + "/feed", 304);
  expect_limit("P13", 905, 911, [&](Seconds at) { poll(at); });
}

TEST_F(Audit, ARequestThatAFreezeHeldUpMayNotBreakAPauseThatBeganBefore) {
  log.calls.push_back({100, 101, "pause", site});
  log.calls.push_back({hour + 1, hour + 2, "resume", site});
  freeze(hour - 10, hour);
  poll(hour + 0.1);
  EXPECT_THAT(broken(), ElementsAre("commands"));
  log.calls.back().at = hour - 1;
  EXPECT_THAT(broken(), IsEmpty());
}

}  // namespace
}  // namespace audit
