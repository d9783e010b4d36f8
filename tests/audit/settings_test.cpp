#include <gmock/gmock.h>

#include "tests/audit/fixture.hpp"

// What the application and the operator may change: intervals, gaps, and an import's first add.
namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class AuditOfSettings : public Audit {
 protected:
  void set(Seconds at, Seconds min_interval, const char* error = "") {
    log.calls.push_back({at, at + 1, "set", feed_url, error, true, min_interval});
  }

  void pace(Seconds at, Seconds gap, const char* error = "") {
    log.calls.push_back({at, at + 1, "pace", site, error, true, 0, gap});
  }

  void expect_interval(Seconds last, Seconds wait) {
    expect_limit("P15", last + wait - 1, last + wait, [&](Seconds at) { poll(at); });
  }

  void expect_gap(Seconds from, Seconds gap) {
    expect_limit("R2", from + gap + 0.4, from + gap + 0.5, [&](Seconds at) {
      request(from, site + "/robots.txt", 404);
      request(at, site + "/robots.txt", 404);
    });
  }
};

TEST_F(AuditOfSettings, P15AFeedsOwnIntervalHoldsUntilItIsCleared) {
  log.calls.front().min_interval = 400;
  expect_interval(3, 400);
  set(500, 2000);
  poll(1000);
  expect_interval(1000, 2000);
  set(2500, 0);
  poll(3000);
  expect_interval(3000, 900);
}

TEST_F(AuditOfSettings, P15NoFeedMayGoBelowTheShortestInterval) {
  set(10, 60);
  expect_interval(3, 300);
}

TEST_F(AuditOfSettings, P15ARefusedSettingChangesNothing) {
  set(10, 400, "usage");
  expect_interval(3, 900);
  set(20, 400, "no_answer");
  expect_interval(3, 400);
}

TEST_F(AuditOfSettings, R2APaceHoldsUntilItIsCleared) {
  pace(100, 10);
  expect_gap(50, 1);
  expect_gap(200, 10);
  pace(300, 0.5);
  expect_gap(400, 0.5);
  pace(500, -1);
  expect_gap(600, 1);
}

TEST_F(AuditOfSettings, R2APaceThatGotNoAnswerIsNotBinding) {
  pace(100, 10, "no_answer");
  expect_gap(2000, 1);
}

TEST_F(AuditOfSettings, P13CrawlDelayWinsOverAPace) {
  robots().text = "User-agent: *\nCrawl-delay: 30";
  pace(100, 0.5);
  page(1000, 200);
  expect_limit("P13", 1030, 1031, [&](Seconds at) { poll(at); });
}

// The feed was imported, and the first request for it is yet to come.
class AuditOfAnImport : public Audit {
 protected:
  AuditOfAnImport() {
    log.calls.front().name = "import";
    log.requests.pop_back();
    log.deliveries.clear();
  }

  Request& first_add(Seconds at) {
    log.calls.push_back({at - 1, at + 1, "subscribe", feed_url});
    auto& added = request(at, feed_url, 200);
    added.from = "192.0.2.1";
    added.feed = Feed{};
    return added;
  }
};

TEST_F(AuditOfAnImport, SubscribingEarnsAFirstAddAndFirstIcons) {
  robots().text = "User-agent: *\nCrawl-delay: 30\nDisallow: /favicon.ico";
  first_add(10);
  request(12, site + "/favicon.ico", 404).from = "192.0.2.1";
  EXPECT_THAT(broken(), IsEmpty());
  log.calls.pop_back();
  EXPECT_THAT(broken(), ElementsAre("P11", "P13", "P17"));
}

TEST_F(AuditOfAnImport, P17NoFirstAddAfterASuccess) {
  auto& first_poll = request(10, feed_url, 500);
  first_add(hour);
  EXPECT_THAT(broken(), IsEmpty());
  first_poll.status = 200;
  first_poll.feed = Feed{};
  EXPECT_THAT(broken(), ElementsAre("P17"));
  log.calls.push_back({100, 101, "import", feed_url});
  EXPECT_THAT(broken(), ElementsAre("P17")) << "importing it again changes nothing";
  log.calls.push_back({50, 51, "unsubscribe", feed_url});
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfAnImport, P9NoFirstAddDuringABackoff) {
  request(10, feed_url, 500);
  expect_limit("P9", 900, 911, [&](Seconds at) { first_add(at); });
}

}  // namespace
}  // namespace audit
