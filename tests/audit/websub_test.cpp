#include <gmock/gmock.h>

#include <functional>
#include <sstream>

#include "tests/audit/fixture.hpp"

namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string hub_url = "https://hub.test/";
const std::string topic = "https://a.test/self?a&b";
const std::string callback = "https://bot.test/websub/0123456789abcdef0123456789abcdef01";

std::string form(const std::string& mode, const std::string& of_topic = topic,
                 const std::string& to_callback = callback) {
  std::string encoded;
  for (const char letter : of_topic) encoded += letter == '&' ? "%26" : std::string{letter};
  return "hub.mode=" + mode + "&hub.topic=" + encoded + "&hub.callback=" + to_callback;
}

// WebSub is on, the feed names a hub, and the hub's robots.txt has been read.
class AuditOfWebSub : public Audit {
 protected:
  AuditOfWebSub() {
    log.setup.websub_callback = "https://bot.test/websub";
    document().hub = hub_url;
    document().self = topic;
    request(5, hub_url + "robots.txt", 200);
  }

  Feed& document() { return *log.requests.at(1).feed; }
  Request& hub_robots() { return log.requests.at(2); }

  Request& post(Seconds at, const std::string& body = form("subscribe"),
                const std::string& url = hub_url) {
    auto& added = request(at, url, 202);
    added.method = "POST";
    added.form = body;
    return added;
  }

  // A poll whose answer has the same validators, so that later polls need not change theirs.
  Feed& changed(Seconds at) {
    auto& answer = poll(at, 200);
    answer.response_headers = log.requests.at(1).response_headers;
    return answer.feed.emplace(document());
  }

  void push(Seconds at, const char* error = "") {
    log.calls.push_back({at, at + 0.1, "push", feed_url, error});
  }

  void flood(int from, int until) {
    for (int at = from; at < until; at += 5) push(at);
  }

  void expect_next_poll_at(Seconds at) {
    expect_limit("P15", at - 1, at, [&](Seconds time) { poll(time); });
  }
};

TEST_F(AuditOfWebSub, ALeaseAndAPushPassAlsoThroughAFile) {
  post(10);
  push(100);
  poll(101);
  std::stringstream file;
  write_log(log, file);
  const auto verdict = judge(read_log(file));
  EXPECT_THAT(verdict.violations, IsEmpty());
  EXPECT_EQ(verdict.counts.at("requests: hub"), 1);
}

TEST_F(AuditOfWebSub, APushThatAFreezeHeldUpMayBePassedOnAgain) {
  freeze(100.05, 106);
  log.calls.push_back({100, 106.5, "push", feed_url});
  changed(106.1).entries.push_back({"3", "Three", "", true});
  log.deliveries.push_back({108, 107, "entry", feed_url, "3", "Three", "k3", "r3"});
  poll(137);
  EXPECT_THAT(broken(), IsEmpty());
  poll(140);
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfWebSub, APushThatWasHeldUpEarnsTwoPollsAndNoMore) {
  const auto poll_with_news = [&](Seconds at, const std::string& id) {
    changed(at).entries.push_back({id, id, site + "/" + id, true});
  };
  push(90);
  poll_with_news(100, "3");
  poll_with_news(131, "4");
  EXPECT_THAT(broken(), ElementsAre("P15"));
  log.calls.back().end = 99.5;
  EXPECT_THAT(broken(), IsEmpty());
  poll_with_news(162, "5");
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfWebSub, P2AHubRequestWhileWebSubIsOff) {
  post(10);
  log.setup.websub_callback.clear();
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(AuditOfWebSub, AHubRequestWithOneThingWrong) {
  const std::vector<std::pair<std::string, std::function<void(Request&)>>> mistakes{
      {"P1", [](Request& sent) { sent.headers["user-agent"] = "curl"; }},
      {"P2", [](Request& sent) { sent.method = "GET"; }},
      {"P2", [](Request& sent) { sent.form.clear(); }},
      {"P2", [](Request& sent) { sent.url += "other"; }},
      {"P2", [](Request& sent) { sent.form = form("publish"); }},
      {"P2", [](Request& sent) { sent.form = form("subscribe", feed_url); }},
      {"P2", [](Request& sent) { sent.form = form("subscribe", topic, "x" + callback); }},
      {"P2", [](Request& sent) { sent.form = form("subscribe", topic, callback + "/../.."); }},
      {"P2", [](Request& sent) { sent.form.resize(sent.form.size() - 3); }},
      {"P16", [](Request& sent) { sent.headers.erase("signature"); }},
      {"P17", [](Request& sent) { sent.from = "192.0.2.1"; }}};
  for (const auto& [promise, mistake] : mistakes) {
    auto& sent = post(10);
    EXPECT_THAT(broken(), IsEmpty());
    mistake(sent);
    EXPECT_THAT(broken(), ElementsAre(promise)) << sent.form;
    log.requests.pop_back();
  }
}

TEST_F(AuditOfWebSub, P2WithNoSelfUrlTheTopicIsTheUrlFetched) {
  document().self.clear();
  auto& sent = post(10, form("subscribe", feed_url));
  EXPECT_THAT(broken(), IsEmpty());
  sent.form = form("subscribe");
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(AuditOfWebSub, P2AHubBeforeTheFeedNamesIt) {
  changed(hour);
  document().hub.clear();
  expect_limit("P2", hour - 10, hour + 10, [&](Seconds at) { post(at); });
}

TEST_F(AuditOfWebSub, P2AHubIsNamedByTheFirstOfTwoAnswersToARedirect) {
  const auto named = std::exchange(document(), {.entries = document().entries});
  poll(1000, 302).response_headers["location"] = site + "/moved";
  auto& lost = request(1002, site + "/moved", 200);
  lost.feed = named;
  post(1002.6);
  log.faults = {{"crash", 1002.9, 1010, "162.220.234.241"}};
  request(1015, site + "/moved", 200).feed = named;
  EXPECT_THAT(broken(), testing::Not(testing::Contains("P2")));
  lost.feed.reset();
  lost.status = 0;
  EXPECT_THAT(broken(), testing::Contains("P2"));
}

TEST_F(AuditOfWebSub, P2AHubThatOnlyAPreviewNamed) {
  log.deliveries.clear();
  post(10);
  EXPECT_THAT(broken(), IsEmpty());
  log.calls.front().name = "preview";
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(AuditOfWebSub, P2ARenewalAfterTheFeedDropsItsHub) {
  changed(hour).hub.clear();
  expect_limit("P2", hour + 700, hour + 500, [&](Seconds at) { post(at); });
}

TEST_F(AuditOfWebSub, P2ARenewalAfterUnsubscribing) {
  log.calls.push_back({hour, hour + 1, "unsubscribe", feed_url});
  expect_limit("P2", hour + 700, hour + 500, [&](Seconds at) { post(at); });
}

TEST_F(AuditOfWebSub, P2ARetryAfterInThePastTakesNoTimeAway) {
  post(hour, form("subscribe")).response_headers["retry-after"] = "Thu, 01 Jan 1970 00:00:00 GMT";
  post(2 * hour, form("subscribe")).response_headers["retry-after"] =
      "Thu, 01 Jan 1970 00:00:00 GMT";
  log.calls.push_back({3 * hour, 3 * hour + 1, "unsubscribe", feed_url});
  post(day + 2.9 * hour, form("unsubscribe"));
  request(day, hub_url + "robots.txt", 404);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfWebSub, P2ALeaseIsEndedOnlySoonAfterUnsubscribing) {
  log.calls.push_back({hour, hour + 1, "unsubscribe", feed_url});
  const auto leave = [&](Seconds at) {
    request(at - 5, hub_url + "robots.txt", 404);
    post(at, form("unsubscribe"));
  };
  expect_limit("P2", hour - 1, hour + 1, leave);
  expect_limit("P2", day + 2 * hour, day, leave);
  log.calls.push_back({2 * hour, 2 * hour + 1, "pause", hub_url});
  log.calls.push_back({day, day + 1, "resume", hub_url});
  expect_limit("P2", 2 * day + hour, 2 * day - 2 * hour, leave);
}

TEST_F(AuditOfWebSub, P2A429OfTheHubsHostPutsTheEndOfALeaseOffByAnHour) {
  log.calls.push_back({hour, hour + 1, "unsubscribe", feed_url});
  request(day + 0.5 * hour, hub_url + "robots.txt", 429);
  expect_limit("P2", day + 2.1 * hour, day + 1.9 * hour, [&](Seconds at) {
    request(at - 5, hub_url + "robots.txt", 404);
    post(at, form("unsubscribe"));
  });
}

TEST_F(AuditOfWebSub, P2ALeaseIsEndedWhenTheFeedNamesAnotherHub) {
  changed(hour).hub = hub_url + "other";
  post(hour + 20, form("subscribe"), hub_url + "other");
  expect_limit("P2", hour - 1, hour + 1, [&](Seconds at) { post(at, form("unsubscribe")); });
}

TEST_F(AuditOfWebSub, P2AHubsRedirectIsFollowedWithTheSameForm) {
  const auto other = form("subscribe", topic, callback + "ff");
  for (auto* first : {&post(10), &post(12, other)}) {
    first->status = 307;
    first->response_headers["location"] = "/moved";
  }
  post(14, form("subscribe"), hub_url + "moved");
  auto& second = post(16, other, hub_url + "moved");
  EXPECT_THAT(broken(), IsEmpty());
  second.form = form("unsubscribe");
  EXPECT_THAT(broken(), ElementsAre("P2"));
  second.form.clear();
  second.method = "GET";
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(AuditOfWebSub, P2ALateRequestMustStillGoToAHubThatWasNamed) {
  log.calls.push_back({100, 101, "unsubscribe", feed_url});
  freeze(50, hour);
  auto& late = post(hour + 0.1);
  EXPECT_THAT(broken(), IsEmpty());
  late.url += "other";
  EXPECT_THAT(broken(), ElementsAre("P2"));
}

TEST_F(AuditOfWebSub, P12OnlyTheBotsOwnGroupStopsAHubRequest) {
  post(10);
  hub_robots().text = "User-agent: *\nDisallow: /";
  EXPECT_THAT(broken(), IsEmpty());
  hub_robots().text = "User-agent: SereneReader\nDisallow: /";
  EXPECT_THAT(broken(), ElementsAre("P12"));
}

TEST_F(AuditOfWebSub, R2AHubRequestKeepsTheGapAndCrawlDelayUpToAMinute) {
  expect_limit("R2", 6.4, 6.5, [&](Seconds at) { post(at); });
  hub_robots().text = "User-agent: *\nCrawl-delay: 300";
  expect_limit("R2", 65, 66, [&](Seconds at) { post(at); });
}

TEST_F(AuditOfWebSub, P15APushedPollWaitsHalfAMinute) {
  push(10);
  expect_next_poll_at(33);
  log.setup.min_interval = 20;
  expect_next_poll_at(23);
}

TEST_F(AuditOfWebSub, P15OnlyAnEarlierPushThatWasAcceptedExplainsAPoll) {
  push(50, "gone");
  push(100);
  expect_next_poll_at(100);
  log.setup.websub_callback.clear();
  expect_next_poll_at(903);
}

TEST_F(AuditOfWebSub, P15APushThatBroughtAnEntryIsSpent) {
  push(100);
  changed(101).entries.push_back({"3", "Three", site + "/3", true});
  expect_next_poll_at(1001);
}

TEST_F(AuditOfWebSub, P15AnOldPushExplainsNothing) {
  push(100);
  poll(1000);
  poll(2000);
  poll(3000);
  poll(4000);
  expect_next_poll_at(4900);
}

TEST_F(AuditOfWebSub, P15APushThatBroughtNothingIsTriedTwiceMore) {
  push(99);
  poll(100);
  expect_next_poll_at(127);
  poll(130);
  expect_next_poll_at(190);
  poll(300);
  expect_next_poll_at(1200);
}

TEST_F(AuditOfWebSub, P15ARefreshThatOvertakesAPushedPollHasOnlyItsRetries) {
  push(hour - 1);
  changed(hour).entries.push_back({"new", "New"});
  log.calls.push_back({hour + 10, hour + 10.1, "refresh", feed_url});
  for (const Seconds later : {11, 50, 120}) poll(hour + later);
  EXPECT_THAT(broken(), IsEmpty());
  poll(hour + 300);
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfWebSub, P15AFloodThatIsPassedOnToThePublisher) {
  flood(10, 2000);
  for (const Seconds at : {33, 63}) poll(at);
  EXPECT_THAT(broken(), IsEmpty());
  poll(93);
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfWebSub, P15AFloodCannotKeepUpAPollAMinute) {
  flood(10, 2000);
  for (int at = 63; at < 600; at += 60) poll(at);
  EXPECT_THAT(broken(), ElementsAre("P15"));
}

TEST_F(AuditOfWebSub, P15TheSpacingOfAFloodDoublesUpToTheLeastInterval) {
  flood(10, 5000);
  for (const Seconds at : {33, 93, 213, 453, 933, 1833, 2733}) poll(at);
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AuditOfWebSub, P15PushesThatBringEntriesKeepTheShortSpacing) {
  flood(10, 2000);
  for (int at = 33; at < 300; at += 30) changed(at).entries.front().title = std::to_string(at);
  EXPECT_THAT(broken(), IsEmpty());
  expect_next_poll_at(303);
}

TEST_F(AuditOfWebSub, P9APushDoesNotEndABackoff) {
  poll(1000, 500);
  push(1100);
  expect_limit("P9", 1200, 1901, [&](Seconds at) { poll(at); });
}

}  // namespace
}  // namespace audit
