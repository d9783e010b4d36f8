#include <sys/resource.h>

#include <array>
#include <set>

#include "net/fetch/byte_budget.hpp"
#include "net/fetch/expiring_cache.hpp"
#include "tests/net/transport_fixture.hpp"

namespace serene::loopback {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

void echo_head(const Peer& peer) {
  peer.send(http_answer(peer.read_head(), "Set-Cookie: seen=1\r\n"));
}

TEST_F(TransportTest, R8_SendsExactlyTheRequestItWasGiven) {
  const ScriptedServer server{echo_head};
  auto request = request_for(server.url() + "a/../b//%7e{c}?z=1&a=%20");
  request.headers = {{"User-Agent", "Bot/1"}, {"If-None-Match", "W/\"\xff\""}};
  const auto expected =
      "200 GET /b//%7e{c}?z=1&a=%20 HTTP/1.1\r\nHost: " + request.url.authority() +
      "\r\nAccept: */*\r\nAccept-Encoding: gzip, br, zstd\r\n"
      "User-Agent: Bot/1\r\nIf-None-Match: W/\"\xff\"\r\n\r\n";
  EXPECT_EQ(outcome(request), expected);
  EXPECT_EQ(outcome(request), expected) << "no cookie comes back";
}

TEST_F(TransportTest, HeadersThatCouldStartALineAreNotSent) {
  const ScriptedServer server{echo_head};
  auto request = request_for(server.url());
  request.headers = {{"A", "x\r\nInjected: 1"}, {"B", "x\nInjected: 1"}, {"C", "Injected\0"s},
                     {"Injected\r\nD", "1"},    {"host", "Injected"},    {"Kept", "yes"}};
  EXPECT_THAT(outcome(request), AllOf(HasSubstr("Kept: yes"), Not(HasSubstr("Injected"))));
}

TEST_F(TransportTest, ReadsInterimAnswersFoldedHeadersAndChunks) {
  const auto server = answering(
      "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
      "HTTP/1.1 200 OK\r\netag:  \"a\" \r\nFolded: one\r\n two\r\nTransfer-Encoding: "
      "chunked\r\n\r\n"
      "2\r\nhi\r\n0\r\nLate: 1\r\n\r\n");
  const auto response = value_or_throw(fetch(request_for(server.url())));
  EXPECT_EQ(summary(response), "200 hi");
  EXPECT_EQ(response.header("ETag"), "\"a\"");
  EXPECT_EQ(response.header("Folded"), "one two");
  EXPECT_EQ(response.header("Link"), "");
  EXPECT_EQ(response.header("Late"), "");
}

TEST_F(TransportTest, R5_RedirectsAreReportedAndNotFollowed) {
  const auto server = answering(http_answer("moved", "Location: /next\r\n", "301 Moved"));
  const auto response = value_or_throw(fetch(request_for(server.url())));
  EXPECT_EQ(summary(response), "301 ");
  EXPECT_EQ(response.header("Location"), "/next");
  EXPECT_EQ(server.connections(), 1);
}

TEST_F(TransportTest, P17_LeavesFromTheBoundAddress) {
  const ScriptedServer server{[](const Peer& peer) {
    while (!peer.read_head().empty()) peer.send(http_answer(peer.remote_address()));
  }};
  auto request = request_for(server.url());
  request.keep_connection = true;
  for (const auto* source : {"127.0.0.7", "127.0.0.8", "127.0.0.7"}) {
    request.bind = source;
    EXPECT_EQ(outcome(request), "200 "s + source);
  }
  request.bind = "::1";
  EXPECT_THAT(outcome(request), StartsWith("connect: 127.0.0.1 has no public IPv6 address"));
  request.bind = "eth0";
  EXPECT_THAT(outcome(request), StartsWith("unavailable: eth0 is no address"));
}

TEST_F(TransportTest, R15_IgnoresProxyVariables) {
  const auto proxy = answering(http_answer("proxy"));
  const auto server = answering(http_answer("direct"));
  for (const auto* name : {"http_proxy", "ALL_PROXY"}) setenv(name, proxy.url().c_str(), 1);
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  EXPECT_EQ(outcome(server.url()), "200 direct");
  for (const auto* name : {"http_proxy", "ALL_PROXY"}) unsetenv(name);
}

TEST_F(TransportTest, R15_RefusesLoopbackInEverySpelling) {
  settings.allow_networks.clear();
  const auto server = answering(http_answer("secret"));
  names.set("inside.test", {"127.0.0.1"});
  for (const auto* host : {"127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]",
                           "[::1]", "localhost", "inside.test", "inside.test."}) {
    EXPECT_THAT(outcome(server.url(host)), StartsWith("blocked_address: ")) << host;
  }
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(TransportTest, R15_ChecksEveryAddressOfEveryLookUp) {
  settings.allow_networks = {"127.0.0.1"};
  const auto server = answering(http_answer("hi"));
  names.set("moving.test", {"127.0.0.2", "127.0.0.1"});
  EXPECT_EQ(outcome(server.url("moving.test")), "200 hi");
  names.set("moving.test", {"127.0.0.2"});
  EXPECT_THAT(outcome(server.url("moving.test")), StartsWith("blocked_address: moving.test is at"));
}

TEST_F(TransportTest, R15_NeverFallsBackToARefusedAddress) {
  settings.allow_networks = {"127.0.0.2"};
  const auto server = answering(http_answer("secret"));
  names.set("mixed.test", {"127.0.0.2", "127.0.0.1"});
  EXPECT_THAT(outcome(server.url("mixed.test")), StartsWith("connect: cannot connect to mixed"));
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(TransportTest, R18_ResolvingGivesTheAllowedAddressesAndARequestGoesToTheOneNamed) {
  const auto server = answering(http_answer("hello"));
  names.set("several.test", {"10.0.0.1", "127.0.0.9", "127.0.0.1"});
  transport = make_curl_transport(settings);
  auto request = request_for(server.url("several.test"));
  std::promise<Result<std::vector<IpAddress>>> resolved;
  transport->resolve(request, [&](auto found) { resolved.set_value(std::move(found)); });
  const auto found = resolved.get_future().get().value();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(server.connections(), 0);

  std::vector<Reach> reached;
  request.on_reach = [&](Reach reach) { reached.push_back(reach); };
  request.address = found.at(0);
  EXPECT_THAT(outcome(request), testing::StartsWith("connect"));
  request.address = found.at(1);
  EXPECT_EQ(outcome(request), "200 hello");
  EXPECT_THAT(reached, testing::ElementsAre(Reach::refused, Reach::sent));
}

TEST_F(TransportTest, ResolvesByHostsFileAndDnsAndHonoursTheTtl) {
  const auto server = answering(http_answer("hi"));
  EXPECT_EQ(outcome(server.url("localhost")), "200 hi");
  EXPECT_THAT(outcome(server.url("unknown.test")), StartsWith("dns: cannot resolve unknown.test"));
  names.set("cached.test", {"127.0.0.2", "127.0.0.1"}, 200);
  EXPECT_EQ(outcome(server.url("cached.test.")), "200 hi") << "the second address serves";
  names.set("cached.test", {});
  EXPECT_EQ(outcome(server.url("cached.test")), "200 hi");
}

TEST_F(TransportTest, ASlowNameIsAwaitedThoughTheServerIsUsuallyQuick) {
  const auto server = answering(http_answer("hi"));
  names.set("quick.test", {"127.0.0.1"});
  names.set("slow.test", {"127.0.0.1"});
  for (int count = 0; count < 5; ++count) ASSERT_EQ(outcome(server.url("quick.test")), "200 hi");
  EXPECT_EQ(outcome(server.url("slow.test")), "200 hi");
}

TEST_F(TransportTest, AMissingNameIsNotRemembered) {
  const auto server = answering(http_answer("hi"));
  EXPECT_THAT(outcome(server.url("new.test")), StartsWith("dns: "));
  names.set("new.test", {"127.0.0.1"});
  EXPECT_EQ(outcome(server.url("new.test")), "200 hi");
}

TEST_F(TransportTest, R3_OnePublishersFailingDnsIsNoOutage) {
  EXPECT_THAT(outcome("http://broken.test/"), StartsWith("dns: cannot resolve broken.test"));
  EXPECT_EQ(transport->blocked_reason(), std::nullopt);
}

TEST_F(TransportTest, R3_ADeadResolverIsOurOutageAndEndsByItself) {
  const auto server = answering(http_answer("hi"));
  names.set("named.test", {"127.0.0.1"});
  for (const auto health : {NameServer::Health::failing, NameServer::Health::silent}) {
    names.health = health;
    auto request = request_for(server.url("named.test"));
    request.timeout = 200ms;
    EXPECT_THAT(outcome(request),
                StartsWith("unavailable: this node's name servers do not answer"));
    EXPECT_THAT(transport->blocked_reason(), testing::Optional(HasSubstr("name servers")));
    names.health = NameServer::Health::well;
    EXPECT_TRUE(eventually([&] { return !transport->blocked_reason(); }));
    EXPECT_EQ(outcome(server.url("named.test")), "200 hi");
  }
}

TEST_F(TransportTest, AsksDnsOnlyForTheFamilyThatItSendsFrom) {
  const auto server = answering(http_answer("hi"));
  names.set("named.test", {"127.0.0.1"});
  auto request = request_for(server.url("named.test"));
  request.bind = "127.0.0.7";
  EXPECT_EQ(outcome(request), "200 hi");
  EXPECT_EQ(names.ipv6_queries, 0);
  request.bind = "::1";
  EXPECT_EQ(outcome(request), "dns: cannot resolve named.test: it has no IPv6 address");
  EXPECT_EQ(names.ipv6_queries, 1);
}

TEST_F(TransportTest, KeepsAConnectionOnlyWhenAsked) {
  for (const auto* status : {"200 OK", "404 Not Found"}) {
    const auto server = answering(http_answer("hi", "", status));
    auto request = request_for(server.url());
    for (const auto& [keep, connections] :
         {std::pair{true, 1}, {true, 1}, {false, 1}, {false, 2}}) {
      request.keep_connection = keep;
      EXPECT_TRUE(fetch(request));
      EXPECT_EQ(server.connections(), connections) << status;
    }
  }
}

TEST_F(TransportTest, R2_DoesNotRepeatARequestWhoseKeptConnectionDied) {
  const ScriptedServer server{[](const Peer& peer) {
    peer.read_head();
    peer.send(http_answer("first"));
    peer.read_head();
  }};
  auto request = request_for(server.url());
  request.keep_connection = true;
  EXPECT_EQ(outcome(request), "200 first");
  EXPECT_THAT(outcome(request), StartsWith("unavailable: the connection kept"));
  EXPECT_EQ(server.connections(), 1);
  EXPECT_EQ(outcome(request), "200 first");
}

TEST_F(TransportTest, PermissionIsAskedAgainBetweenConnectingAndSending) {
  const ScriptedServer server{echo_head};
  auto request = request_for(server.url());
  request.permitted = [] { return false; };
  EXPECT_THAT(outcome(request), StartsWith("unavailable: this node may no longer"));
  EXPECT_EQ(server.connections(), 0);

  request.permitted = [asked = 0]() mutable { return ++asked == 1; };
  EXPECT_THAT(outcome(request), StartsWith("unavailable: this node may no longer"));
}

TEST_F(TransportTest, LosingPermissionEndsATransferUnderWay) {
  std::atomic<bool> heard{false};
  const ScriptedServer server{[&](const Peer& peer) {
    heard = !peer.read_head().empty();
    peer.read_until_closed();
  }};
  auto request = request_for(server.url());
  request.permitted = [&] { return !heard; };
  EXPECT_THAT(outcome(request), StartsWith("unavailable: this node may no longer"));
}

TEST_F(TransportTest, RunningOutOfDescriptorsIsOurFaultAndPasses) {
  const auto server = answering(http_answer("hi"));
  names.set("named.test", {"127.0.0.1"});
  transport = make_curl_transport(settings);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 3, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const auto by_address = outcome(server.url());
  const auto by_name = outcome(server.url("named.test"));
  const auto reason = transport->blocked_reason();
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(by_address, "unavailable: this node cannot open a socket: Too many open files");
  EXPECT_EQ(by_name, by_address);
  EXPECT_THAT(reason, testing::Optional(HasSubstr("Too many open files")));
  EXPECT_TRUE(eventually([&] { return !transport->blocked_reason(); }));
  const auto later_server = answering(http_answer("hi"));
  EXPECT_EQ(outcome(later_server.url("named.test")), "200 hi");
}

TEST_F(TransportTest, UnusableSettingsAreRefusedAtTheStart) {
  const auto refusal = [](const FetchSettings& bad) {
    return failure_of([&] { make_curl_transport(bad); });
  };
  EXPECT_THAT(refusal({.allow_networks = {"10.0.0.0/33"}}), HasSubstr("10.0.0.0/33"));
  EXPECT_THAT(refusal({.ca_file = "/nonexistent/ca.pem"}), HasSubstr("/nonexistent/ca.pem"));
  EXPECT_THAT(refusal({.name_servers = {"not an address"}}), HasSubstr("name_servers"));
}

TEST_F(TransportTest, R16_WaitingForTheBudgetDoesNotCountAsThePublishersTime) {
  settings.memory_budget = 1000;
  const auto server = answering(http_answer(std::string(2000, 'x')));
  auto held = fetch(request_for(server.url()));
  auto request = request_for(server.url());
  request.timeout = 2s;
  auto waiting = start(request);
  EXPECT_EQ(waiting.wait_for(2500ms), std::future_status::timeout);
  EXPECT_EQ(server.connections(), 1);
  held->budget_share.reset();
  EXPECT_THAT(summary(waiting.get()), StartsWith("200 xxx"));
}

TEST_F(TransportTest, R16_HandshakesUseSeveralThreadsWhichShareOneBudget) {
  constexpr std::size_t hosts = 32;
  settings.memory_budget = 1000;
  const auto plain = answering(http_answer(std::string(2000, 'x')));
  const ScriptedServer hanging_up{[](const Peer& /*peer*/) {}};
  auto held = fetch(request_for(plain.url()));
  std::array<std::promise<std::thread::id>, hosts> ended;
  for (std::size_t index = 0; index < hosts; ++index) {
    const auto host = "h" + std::to_string(index) + ".test";
    names.set(host, {"127.0.0.1"});
    transport->send(request_for("https://" + host + ":" + std::to_string(hanging_up.port())),
                    [&ended, index](const auto& /*no handshake*/) {
                      ended.at(index).set_value(std::this_thread::get_id());
                    });
  }
  std::this_thread::sleep_for(300ms);
  EXPECT_EQ(hanging_up.connections(), 0);
  held->budget_share.reset();
  std::set<std::thread::id> threads;
  for (auto& each : ended) threads.insert(each.get_future().get());
  transport.reset();
  EXPECT_EQ(hanging_up.connections(), hosts);
  EXPECT_GT(threads.size(), 1);
}

TEST_F(TransportTest, R16_BodiesThatTogetherPassTheBudgetAllArrive) {
  settings.memory_budget = 300'000;
  const auto server = answering(http_answer(std::string(900'000, 'x')));
  std::atomic<int> whole{0};
  transport = make_curl_transport(settings);
  for (int count = 0; count < 12; ++count) {
    transport->send(request_for(server.url()), [&](const Result<HttpResponse>& result) {
      if (result && result->body.size() == 900'000) ++whole;
    });
  }
  EXPECT_TRUE(eventually([&] { return whole == 12; })) << whole;
  transport.reset();
}

TEST(ByteBudget, R16_OneTransferAtATimeMayPassTheLimit) {
  ByteBudget budget{100};
  EXPECT_TRUE(budget.take(1, 0, 60) && budget.take(2, 0, 60));
  EXPECT_FALSE(budget.has_room());
  EXPECT_TRUE(budget.may_read(1, 60));
  EXPECT_FALSE(budget.may_read(2, 60));
  EXPECT_FALSE(budget.take(2, 60, ByteBudget::overdraft));
  EXPECT_TRUE(budget.take(1, 60, ByteBudget::overdraft));
  EXPECT_TRUE(budget.take(3, 0, 27'000)) << "a small body pauses, and does not fail";
  budget.end_transfer(3, 27'000);

  auto share = budget.share_for(60 + ByteBudget::overdraft);
  budget.end_transfer(1, 60 + ByteBudget::overdraft);
  EXPECT_FALSE(budget.may_read(2, 60)) << "a reader is about to free some";
  share.reset();
  EXPECT_TRUE(budget.may_read(2, 60));
}

TEST(ByteBudget, R3_GiantBodiesLeaveRoomForOrdinaryOnes) {
  ByteBudget budget{100'000'000};
  EXPECT_TRUE(budget.take(1, 0, 30'000'000) && budget.take(2, 0, 30'000'000));
  EXPECT_TRUE(budget.may_read(1, 30'000'000));
  EXPECT_FALSE(budget.may_read(2, 30'000'000));
  EXPECT_TRUE(budget.may_read(3, 27'000));

  auto share = budget.share_for(30'000'000);
  budget.end_transfer(1, 30'000'000);
  EXPECT_FALSE(budget.may_read(2, 30'000'000)) << "the first has yet to be parsed";
  share.reset();
  EXPECT_TRUE(budget.may_read(2, 30'000'000));
}

TEST(ExpiringCache, IsBoundedInSizeAndAge) {
  ExpiringCache<int> cache{2, 10s};
  const Instant start;
  cache.put("a", 1, start);
  cache.put("b", 2, start);
  cache.put("c", 3, start + 1s);
  EXPECT_EQ(cache.take("a", start + 1s), std::nullopt);
  EXPECT_EQ(cache.next_expiry(), start + 10s);
  EXPECT_EQ(cache.take("b", start + 10s), std::nullopt);
  EXPECT_EQ(cache.take("c", start + 10s), 3);
  EXPECT_EQ(cache.next_expiry(), Instant::max());
}

}  // namespace
}  // namespace serene::loopback
