#include <gmock/gmock.h>
#include <sys/socket.h>

#include <future>

#include "net/etcd/etcd.hpp"
#include "net/server/http_server.hpp"
#include "net/signing/certificates.hpp"
#include "net/signing/secrets.hpp"
#include "tests/net/loopback.hpp"
#include "tests/support/memory_coordinator.hpp"

namespace serene::loopback {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Rows = std::vector<Coordinator::Row>;

template <class T, class... Arguments>
std::future<Result<T>> begin(Coordinator& coordinator, auto method, Arguments... arguments) {
  auto promise = std::make_shared<std::promise<Result<T>>>();
  (coordinator.*method)(std::move(arguments)...,
                        [promise](Result<T> result) { promise->set_value(std::move(result)); });
  return promise->get_future();
}

// Makes each call and waits for it.
struct Client {
  std::unique_ptr<Coordinator> coordinator;

  Result<Rows> read(const Coordinator::Range& range) const {
    return begin<Rows>(*coordinator, &Coordinator::read, range).get();
  }
  std::future<Result<std::int64_t>> begin_write(const Coordinator::Transaction& transaction) const {
    return begin<std::int64_t>(*coordinator, &Coordinator::write, transaction);
  }
  // Whether the guard held.
  Result<bool> write(const Coordinator::Transaction& transaction) const {
    return begin_write(transaction).get().map([](std::int64_t revision) { return revision > 0; });
  }
  Result<void> announce(const std::string& key, const std::string& value, Duration life) const {
    return begin<void>(*coordinator, &Coordinator::announce, key, value, life).get();
  }
  Result<void> compact(std::int64_t revision) const {
    return begin<void>(*coordinator, &Coordinator::compact, revision).get();
  }

  std::vector<std::string> list(const Coordinator::Range& range) const {
    std::vector<std::string> lines;
    for (const auto& row : value_or_throw(read(range))) lines.push_back(row.key + "=" + row.value);
    return lines;
  }
  std::int64_t revision_of(const std::string& key) const {
    return value_or_throw(read({key})).at(0).revision;
  }
};

std::string local_url(std::uint16_t port) {
  return "http://127.0.0.1:" + std::to_string(port);
}

// One member, which admits only clients with a certificate.
class RealEtcd {
 public:
  RealEtcd() {
    const auto& dir = folder_.path();
    create_secrets(dir, {});
    const auto client = operator_identity(dir);
    const Credentials ca{certificate_from_pem(read_file(client.ca)),
                         private_key_from_pem(read_file(dir / "ca.key"))};
    const auto key = new_private_key();
    write_file(dir / "etcd.key", to_pem(*key));
    write_file(dir / "etcd.pem",
               to_pem(*issue_certificate({"etcd", 1h, "IP:127.0.0.1"}, *key, ca)));

    const auto url = "https://127.0.0.1:" + std::to_string(free_port());
    const auto peer = local_url(free_port());
    settings = {
        .endpoints = {url}, .ca = client.ca, .certificate = client.certificate, .key = client.key};
    // clang-format off
    process_.emplace(std::vector<std::string>{
        "etcd", "--data-dir", dir / "data", "--heartbeat-interval", "10", "--election-timeout", "100",
        "--listen-client-urls", url, "--advertise-client-urls", url,
        "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
        "--initial-cluster", "default=" + peer,
        "--cert-file", dir / "etcd.pem", "--key-file", dir / "etcd.key",
        "--client-cert-auth", "--trusted-ca-file", client.ca}, dir / "log");
    // clang-format on
    const Client probe{make_etcd_coordinator(settings)};
    if (!eventually([&] { return probe.read({}).has_value(); })) {
      throw std::runtime_error{"etcd did not start: " + read_file(dir / "log")};
    }
  }

  EtcdSettings settings;

 private:
  ScratchFolder folder_;
  std::optional<Process> process_;
};

Time wall_clock() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

class CoordinatorContract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "memory") {
      client.coordinator = std::make_unique<MemoryCoordinator>(memory);
    } else {
      client.coordinator = make_etcd_coordinator(real.emplace().settings);
    }
  }

  MemoryEtcd memory{wall_clock};
  std::optional<RealEtcd> real;
  Client client;
};

INSTANTIATE_TEST_SUITE_P(Both, CoordinatorContract, testing::Values("memory", "etcd"),
                         [](const auto& run) { return run.param; });

TEST_P(CoordinatorContract, ReadsRangesInByteOrder) {
  ASSERT_EQ(client.write({.puts = {{"a/\xff", "\0\xff"s}, {"a/2", ""}, {"a/1", "x"}, {"a0", "y"}}}),
            true);
  EXPECT_THAT(client.list({"a/"}), ElementsAre("a/1=x", "a/2=", "a/\xff=\0\xff"s));
  EXPECT_THAT(client.list({"a/", "a/1", 1}), ElementsAre("a/2="));
  EXPECT_THAT(client.list({"a/\xff"}), ElementsAre("a/\xff=\0\xff"s));
  EXPECT_THAT(client.list({"a/", "b"}), IsEmpty());
  EXPECT_EQ(client.list({}).size(), 4);
}

TEST_P(CoordinatorContract, ReadsOnlyWhatChangedAfterAWritesRevision) {
  const auto first =
      value_or_throw(client.begin_write({.puts = {{"a", "1"}, {"b", "1"}, {"c", "1"}}}).get());
  EXPECT_EQ(client.revision_of("a"), first);
  ASSERT_EQ(client.write({.puts = {{"b", "2"}, {"d", "2"}}}), true);
  EXPECT_THAT(client.list({.changed_after = first}), ElementsAre("b=2", "d=2"));
  EXPECT_THAT(client.list({.limit = 1, .changed_after = first}), ElementsAre("b=2"));
}

TEST_P(CoordinatorContract, WritesAreGuardedAndAtomic) {
  EXPECT_EQ(client.write({.guard = {{"k", 0}}, .puts = {{"k", "1"}, {"other", "1"}}}), true);
  const auto revision = client.revision_of("k");
  EXPECT_EQ(client.revision_of("other"), revision);
  EXPECT_EQ(client.write({.guard = {{"k", 0}}, .erasures = {"other"}}), false);
  EXPECT_EQ(client.write({.guard = {{"k", revision + 1}}, .puts = {{"k", "2"}}}), false);
  EXPECT_THAT(client.list({}), ElementsAre("k=1", "other=1"));
  EXPECT_EQ(client.write({.guard = {{"k", revision}}, .puts = {{"k", "1"}}, .erasures = {"other"}}),
            true);
  EXPECT_EQ(client.revision_of("k"), revision + 1);

  EXPECT_FALSE(client.write({.puts = {{"k", "2"}, {"k", "3"}}}));
  EXPECT_FALSE(client.write({.puts = {{"k", "2"}}, .erasures = {"k"}}));
  Coordinator::Transaction large;
  while (large.erasures.size() < Coordinator::Transaction::most_operations) {
    large.erasures.push_back(std::to_string(large.erasures.size()));
  }
  EXPECT_EQ(client.write(large), true);
  large.erasures.emplace_back("k");
  EXPECT_FALSE(client.write(large));
  EXPECT_THAT(client.list({}), ElementsAre("k=1"));
}

TEST_P(CoordinatorContract, WritesApplyInOrderAndSurviveCompaction) {
  for (int count = 1; count < 20; ++count) {
    client.begin_write({.puts = {{"k", std::to_string(count)}}});
  }
  ASSERT_EQ(client.write({.puts = {{"last", ""}}}), true);
  const auto revision = client.revision_of("last");
  EXPECT_TRUE(client.compact(revision));
  EXPECT_TRUE(client.compact(revision - 1)) << "another node may have done it first";
  EXPECT_FALSE(client.compact(revision + 1));
  EXPECT_THAT(client.list({"k"}), ElementsAre("k=19"));
}

TEST_P(CoordinatorContract, AnAnnouncementLastsOnlyWhileItIsRepeated) {
  ASSERT_TRUE(client.announce("up", "1", 1h));
  const auto revision = client.revision_of("up");
  ASSERT_TRUE(client.announce("up", "1", 1h));
  EXPECT_EQ(client.revision_of("up"), revision);
  ASSERT_TRUE(client.announce("up", "2", 1h));
  EXPECT_THAT(client.list({"up"}), ElementsAre("up=2"));
  ASSERT_EQ(client.write({.erasures = {"up"}}), true);
  ASSERT_TRUE(client.announce("up", "2", 1h));
  EXPECT_THAT(client.list({"up"}), ElementsAre("up=2"));

  ASSERT_TRUE(client.announce("brief", "1", 1s));
  ASSERT_TRUE(eventually([&] { return client.list({"brief"}).empty(); }));
  // Under load a second may pass between the two calls, so they are repeated.
  EXPECT_TRUE(eventually(
      [&] { return client.announce("brief", "1", 1s) && client.list({"brief"}).size() == 1; }));
  EXPECT_THAT(client.list({"up"}), ElementsAre("up=2"));
}

TEST(MemoryCoordinator, AnUnreachableViewFailsAndChangesNothing) {
  MemoryEtcd etcd{wall_clock};
  auto view = std::make_unique<MemoryCoordinator>(etcd);
  view->reachable = false;
  const Client client{std::move(view)};
  EXPECT_FALSE(client.write({.puts = {{"k", "1"}}}));
  EXPECT_FALSE(client.announce("k", "1", 1s));
  EXPECT_FALSE(client.read({}));
  EXPECT_THAT(etcd.read({}), IsEmpty());
}

TEST(Etcd, MovesPastUselessEndpointsAndDoesNotGuessAboutAClaim) {
  const RealEtcd etcd;
  const auto dead = bound_socket(SOCK_STREAM);
  const ScriptedServer frozen{[](const Peer& peer) { peer.read_until_closed(); }};
  const HttpServer without_gateway{{"127.0.0.1", 0}, [](const ServerRequest&) {
                                     return HttpResponse{.status = 404,
                                                         .body = "404 page not found"};
                                   }};
  auto settings = etcd.settings;
  settings.endpoints = {local_url(port_of(dead)), local_url(without_gateway.port()), frozen.url(),
                        settings.endpoints[0] + "/"};
  const Client client{make_etcd_coordinator(settings)};

  const Coordinator::Transaction claim{.guard = {{"k", 7}}, .puts = {{"k", "mine"}}};
  EXPECT_THAT(client.write(claim).error().message, HasSubstr("may have made the write"));
  EXPECT_EQ(client.write(claim), false);
  EXPECT_THAT(client.list({}), IsEmpty());
  EXPECT_EQ(frozen.connections(), 1);

  settings = {.endpoints = etcd.settings.endpoints, .ca = settings.ca};
  EXPECT_THAT(Client{make_etcd_coordinator(settings)}.read({}).error().message,
              HasSubstr("etcd is out of reach"))
      << "without a certificate";
}

TEST(Etcd, ACertificateThatIsRefusedIsNotTakenForAWrongPassword) {
  const RealEtcd etcd;
  const ScratchFolder folder;
  auto settings = etcd.settings;
  const auto control = [&](std::vector<std::string> words, const std::string& confirmation) {
    words.insert(words.begin(),
                 {"etcdctl", "--endpoints", settings.endpoints[0], "--cacert", settings.ca,
                  "--cert", settings.certificate, "--key", settings.key});
    const auto log = folder.path() / confirmation;
    const Process command{words, log};
    EXPECT_TRUE(eventually([&] { return read_file(log).find(confirmation) != std::string::npos; }))
        << read_file(log);
  };
  control({"user", "add", "root:right"}, "created");
  control({"user", "grant-role", "root", "root"}, "granted");
  control({"auth", "enable"}, "Enabled");
  settings.user = "root";
  settings.password_file = folder.path() / "password";
  write_file(settings.password_file, "right");
  EXPECT_THAT(Client{make_etcd_coordinator(settings)}.read({}).error().message,
              HasSubstr("issue etcd_certificate without one"));
}

TEST(Etcd, BulkWritesDelayNothingElseAndEndWithTheClient) {
  std::promise<void> release;
  const auto released = release.get_future().share();
  const HttpServer gateway{{"127.0.0.1", 0},
                           [&](const ServerRequest& request) {
                             if (request.body.find(R"("compare":[])") != std::string::npos) {
                               released.wait();
                             }
                             return HttpResponse{
                                 .status = 200,
                                 .body = R"({"succeeded":true,"header":{"revision":"2"}})"};
                           },
                           [](const Headers&) { return true; }};
  Client client{make_etcd_coordinator({.endpoints = {local_url(gateway.port())}})};
  std::vector<std::future<Result<std::int64_t>>> imports(100);
  for (auto& one : imports) one = client.begin_write({.puts = {{"feed", ""}}});

  EXPECT_TRUE(client.read({"shards/"}));
  EXPECT_EQ(client.write({.guard = {{"shard", 0}}, .urgent = true}), true);
  EXPECT_TRUE(client.announce("up", "", 5s));
  EXPECT_EQ(imports.front().wait_for(0s), std::future_status::timeout);

  client.coordinator.reset();
  release.set_value();
  for (auto& one : imports) EXPECT_EQ(one.get().error().code, ErrorCode::unavailable);
}

}  // namespace
}  // namespace serene::loopback
