#include "config/config.hpp"

#include <gmock/gmock.h>

#include "cli/standalone/trial_config.hpp"
#include "config/changes.hpp"
#include "config/table.hpp"
#include "config/values.hpp"
#include "util/error.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

const std::string one_node = R"([[node]]
name = "a"
address = "127.0.0.1:4201"
egress = "192.0.2.1"
data = "data/a"
)";

using Environment = std::map<std::string, std::string>;

Settings parse(const std::string& text, const Environment& environment = {},
               const std::string& node = "") {
  return parse_settings(
      text, {.file = "/etc/bot/cluster.conf", .environment = environment, .node = node});
}

std::string refusal(const std::string& text, const Environment& environment = {}) {
  try {
    parse(text, environment);
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.error().code, ErrorCode::bad_config);
    return failure.what();
  }
  return "accepted";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Config, OneNodeIsEnough) {
  const auto settings = parse(one_node);
  EXPECT_EQ(settings.bot.user_agent(), "SereneReader/1.0 (+https://serenereader.com/bot)");
  EXPECT_EQ(settings.secrets, "/etc/bot/secrets");
  EXPECT_EQ(settings.nodes.at(0).data, "/etc/bot/data/a");
  EXPECT_EQ(settings.nodes.at(0).address->port, 4201);
  EXPECT_FALSE(settings.nodes.at(0).api);
}

TEST(Config, EveryKeyReachesItsSetting) {
  const auto settings = parse(one_node + R"(api = "[::1]:81"
public = "Node-A.example:82"
[bot]
name = "Other-Bot"
version = "2.1b"
url = "https://bot.example/about"
contact = "bot@bot.example"
signature_form = "Dictionary"
signature_agent = "https://keys.example"
[cluster]
secrets = "../keys/"
etcd = ["HTTPS://etcd.example:2379/"]
etcd_prefix = "/staging/"
etcd_ca = "ca.pem"
etcd_certificate = "/tls/client.pem"
etcd_key = "/tls/client.key"
give_up_after = "1h30m"
[fetch]
host_gap = "0s"
min_interval = "5m"
max_interval = "2d"
allow_networks = ["10.0.0.0/8"]
ca_file = "roots.pem"
name_servers = ["10.0.0.2", "[fd00::2]:5353"]
memory_budget = "64 MiB"
[events]
retention = "2d"
disk_budget = "1.5gb"
[[host_group]]
suffix = "Bücher.Example"
gap = "2s"
)");
  EXPECT_EQ(settings.nodes.at(0).api->host, "::1");
  EXPECT_EQ(settings.nodes.at(0).public_pages->host, "node-a.example");
  EXPECT_EQ(settings.bot.user_agent(), "Other-Bot/2.1b (+https://bot.example/about)");
  EXPECT_EQ(settings.bot.contact, "bot@bot.example");
  EXPECT_EQ(settings.bot.signature_form, AgentForm::dictionary);
  EXPECT_EQ(settings.bot.signature_agent, "https://keys.example");
  EXPECT_EQ(settings.secrets, "/etc/keys");
  EXPECT_THAT(settings.etcd.endpoints, ElementsAre("https://etcd.example:2379"));
  EXPECT_EQ(settings.etcd.prefix, "/staging/");
  EXPECT_EQ(settings.etcd.ca, "/etc/bot/ca.pem");
  EXPECT_EQ(settings.etcd.certificate, "/tls/client.pem");
  EXPECT_EQ(settings.etcd.key, "/tls/client.key");
  EXPECT_EQ(settings.give_up_after, 90min);
  EXPECT_EQ(settings.fetch.host_gap, 0s);
  EXPECT_EQ(settings.fetch.min_interval, 5min);
  EXPECT_EQ(settings.fetch.max_interval, 48h);
  EXPECT_THAT(settings.fetch.allow_networks, ElementsAre("10.0.0.0/8"));
  EXPECT_EQ(settings.fetch.ca_file, "/etc/bot/roots.pem");
  EXPECT_THAT(settings.fetch.name_servers, ElementsAre("10.0.0.2", "[fd00::2]:5353"));
  EXPECT_EQ(settings.fetch.memory_budget, 67'108'864);
  EXPECT_EQ(settings.events.retention, 48h);
  EXPECT_EQ(settings.events.disk_budget, 1'500'000'000);
  EXPECT_EQ(settings.host_groups.at(0).suffix, "xn--bcher-kva.example");
  EXPECT_EQ(settings.host_groups.at(0).gap, 2s);
}

TEST(Config, P17SocketsBindToTheEgressAddressUnlessToldOtherwise) {
  const auto binds = [](const std::string& keys) {
    const auto node = parse(one_node + keys).nodes.at(0);
    return std::vector{node.bind, node.on_demand_bind};
  };
  EXPECT_THAT(binds(""), ElementsAre("192.0.2.1", "192.0.2.1"));
  EXPECT_THAT(binds("bind = 'any'"), ElementsAre("", ""));
  EXPECT_THAT(binds("bind = '10.0.0.5'"), ElementsAre("10.0.0.5", "10.0.0.5"));
  EXPECT_THAT(binds("on_demand_bind = 'any'"), ElementsAre("192.0.2.1", ""));
}

TEST(Config, P17TheShippedFileHasTheProductionAddresses) {
  std::vector<std::string> addresses;
  for (const auto& node : read_settings({SERENE_SOURCE_DIR "/cluster.conf"}).nodes) {
    addresses.push_back(node.bind);
  }
  EXPECT_THAT(addresses, ElementsAre("162.220.234.241", "152.55.180.242", "152.55.180.243"));
}

TEST(Config, TheTrialClusterHasThreeNodes) {
  EXPECT_THAT(node_names(parse(trial_config())), ElementsAre("a", "b", "c"));
}

TEST(Config, ReadsAFileSavedOnWindows) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : one_node) text += letter == '\n' ? "\r\n" : std::string{letter};
  EXPECT_EQ(parse(text).nodes.at(0).egress, "192.0.2.1");
}

TEST(Config, AMistakeGivesItsLineAndTheCure) {
  EXPECT_EQ(refusal(one_node + "[fetch]\nhostgap = '1s'"),
            R"(/etc/bot/cluster.conf, line 7: [fetch] has no key "hostgap"; )"
            R"(did you mean "host_gap"?)");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[fecth]", R"(line 6: the top level has no key "fecth"; did you mean "fetch"?)"},
      {"[fetch]\nhost_gap = 1", "line 7: host_gap must be a duration"},
      {"[fetch]\nhost_gap = 1s", "line 7: "},
      {"[fetch]\nhost_gap = '2m'", "line 7: host_gap must be between 0s and 1m"},
      {"[fetch]\nmin_interval = '0s'", "line 7: min_interval must be between"},
      {"[fetch]\nmin_interval = '1d'", "line 7: min_interval (1d) must not be longer"},
      {"[fetch]\nallow_networks = '10.0.0.0/8'", "line 7: allow_networks must be a list"},
      {"[fetch]\nallow_networks = [\n'10.0.0.0/33']", "line 8: each item of allow_networks"},
      {"[fetch]\nmemory_budget = '1MB'", "line 7: memory_budget must be at least 50MB"},
      {"[events]\ndisk_budget = '1,5GB'", "line 7: disk_budget must be a size"},
      {"[cluster]\netcd_key = 'k'", R"(line 6: [cluster] needs "etcd_certificate")"},
      {"[host_group]\nsuffix = 'a.example'", "line 6: start each one with [[host_group]]"},
      {"[[host_group]]\nsuffix = '*.a.example'", "line 7: suffix must be a host name"},
      {"api = '127.0.0.1:70000'", "line 6: api must be a host and a port"},
      {"api = '127.0.0.1:4201'", R"(line 6: 127.0.0.1:4201 is already the address of node "a")"},
  };
  for (const auto& [mistake, message] : cases) {
    EXPECT_THAT(refusal(one_node + mistake), HasSubstr(message));
  }
  EXPECT_THAT(refusal("[cluster]\netcd = ['http://127.0.0.1:2379']"), HasSubstr("add a [[node]]"));
  const std::string one = R"("192.0.2.1")";
  const auto both = parse(replaced(one_node, one, R"(["2001:db8::1", "192.0.2.1"])")).nodes.at(0);
  EXPECT_EQ(both.bind + " " + both.ipv6_bind, "192.0.2.1 2001:db8::1");
  EXPECT_THAT(refusal(replaced(one_node, one, R"(["192.0.2.1", "192.0.2.2"])")),
              HasSubstr("one IPv4 and one IPv6"));
  EXPECT_THAT(refusal(replaced(one_node, "egress", "#")), HasSubstr(R"(needs "egress")"));
  EXPECT_THAT(refusal(replaced(one_node, "192.0.2.1", "0.0.0.0")), HasSubstr("line 4: egress"));
  EXPECT_THAT(refusal(replaced(one_node, R"("a")", "'../a'")), HasSubstr("line 2: name"));
}

TEST(Config, P1NothingCanBreakOutOfTheUserAgent) {
  for (const auto* line :
       {R"(name = "Bot\r\nX: 1")", "name = 'Two Words'", "name = ''", "version = '1 (x)'",
        "url = 'https://bot.example/) Mozilla'", "signature_agent = 'https://bot.example/\"'",
        "contact = 'javascript:alert(1)'"}) {
    EXPECT_THAT(refusal(one_node + "[bot]\n" + line), HasSubstr("line 7: ")) << line;
  }
}

TEST(Config, SeveralNodesNeedEtcdAndMustNotClash) {
  const std::string etcd = "[cluster]\netcd = ['http://127.0.0.1:2379']\n";
  const auto same_folder = replaced(replaced(one_node, R"("a")", "'b'"), "4201", "4202");
  const auto second = replaced(same_folder, "data/a", "data/b");
  EXPECT_THAT(refusal(one_node + second), HasSubstr("several nodes need etcd"));
  EXPECT_EQ(refusal(etcd + one_node + second), "accepted");
  EXPECT_THAT(refusal(etcd + one_node + one_node), HasSubstr(R"(already a node "a")"));
  EXPECT_THAT(refusal(etcd + one_node + same_folder), HasSubstr("already uses this folder"));
  EXPECT_EQ(refusal(etcd + one_node + replaced(same_folder, "127.0.0.1", "10.0.0.2")), "accepted");
}

TEST(Config, WithNoNodeThereIsOneThatKeepsAllInOneFolderHere) {
  const auto settings = parse("[bot]\nname = 'Mine'");
  const auto& node = configured_node(settings, "");
  const auto folder = std::filesystem::current_path() / "serenebot-data";
  EXPECT_EQ(settings.bot.name, "Mine");
  EXPECT_EQ(settings.secrets, folder / "secrets");
  EXPECT_EQ(node.data, folder / "store");
  EXPECT_EQ(to_text(node.api.value()), "127.0.0.1:8201");
  EXPECT_EQ(node.listen.value().host, "127.0.0.1");
  EXPECT_EQ(node.egress + node.bind + node.on_demand_bind, "");
  EXPECT_THROW(configured_node(settings, "a"), Failure) << "its file is not here";

  const auto moved = parse("", {{"SERENEBOT_NODE_DATA", "/srv/bot"}});
  EXPECT_EQ(moved.secrets, "/srv/bot/secrets");
  EXPECT_EQ(moved.nodes.at(0).data, "/srv/bot/store");
}

TEST(Config, TheEnvironmentOverridesTheFile) {
  const auto settings =
      parse(one_node + "[fetch]\nallow_networks = ['10.9.0.0/16']\nhost_gap = '3s'",
            {{"SERENEBOT_FETCH_ALLOW_NETWORKS", "127.0.0.0/8, 10.1.0.0/16,\r"},
             {"SERENEBOT_FETCH_HOST_GAP", ""},
             {"SERENEBOT_BOT_URL", "https://bot.example/a,b"},
             {"SERENEBOT_LOG_REQUESTS", "requests.log"},
             {"SERENEBOT_NODE_EGRESS", "192.0.2.7"},
             {"SERENEBOT_SERVICE_HOST", "another program's"}});
  EXPECT_THAT(settings.fetch.allow_networks, ElementsAre("127.0.0.0/8", "10.1.0.0/16"));
  EXPECT_EQ(settings.fetch.host_gap, 3s);
  EXPECT_EQ(settings.bot.url, "https://bot.example/a,b");
  EXPECT_EQ(settings.request_log, std::filesystem::current_path() / "requests.log");
  EXPECT_EQ(settings.nodes.at(0).bind, "192.0.2.7") << "P17";
}

TEST(Config, ANodesVariablesConcernOnlyTheNodeThatIsRun) {
  const auto settings = parse(trial_config(), {{"SERENEBOT_NODE_API", "0.0.0.0:81"}}, "b");
  EXPECT_EQ(settings.nodes.at(0).api->host, "127.0.0.1");
  EXPECT_EQ(settings.nodes.at(1).api->host, "0.0.0.0");
  EXPECT_THROW(configured_node(settings, ""), Failure);
}

TEST(Config, AMistakeInTheEnvironmentNamesItsVariable) {
  EXPECT_THAT(refusal("", {{"SERENEBOT_FETCH_HOST_GAP", "1"}}),
              StartsWith("SERENEBOT_FETCH_HOST_GAP: host_gap must be a duration"));
  EXPECT_THAT(
      refusal("", {{"SERENEBOT_FETCH_ALLOW_NETWORKS", "10.0.0.0/8,x"}}),
      HasSubstr(R"(each item of allow_networks must be a network such as "10.0.0.0/8", not "x")"));
  EXPECT_THAT(refusal("", {{"SERENEBOT_CLUSTER_ETCD_USER", "bot"}}),
              StartsWith(R"(SERENEBOT_CLUSTER_ETCD_USER: [cluster] needs "etcd_password_file")"));
  for (const auto* slip : {"SERENEBOT_FETCH_HOSTGAP", "SERENEBOT_FECTH_HOST_GAP"})
    EXPECT_THAT(refusal("", {{slip, "1s"}}),
                HasSubstr(R"(did you mean "SERENEBOT_FETCH_HOST_GAP"?)"));
  EXPECT_THAT(refusal("", {{"SERENEBOT_FETCH_SPEED", "1"}}), HasSubstr("no such setting"));
}

TEST(Config, ACountIsAWholeNumberWithOrWithoutQuotes) {
  for (const std::string given : {"20", "'20'"})
    EXPECT_EQ(parse("[fetch]\naddress_rate = " + given).fetch.address_rate, 20);
  for (const std::string given : {"0", "-1", "2.5", "'20/s'", "99999999999"})
    EXPECT_THAT(refusal("[fetch]\naddress_rate = " + given), HasSubstr("must be a whole number"));
}

TEST(Config, ANodeBindsItsAddressUnlessToldToListenElsewhere) {
  EXPECT_EQ(to_text(parse(one_node).nodes.at(0).listen.value()), "127.0.0.1:4201");
  const auto node = parse(one_node + "listen = '0.0.0.0:4000'").nodes.at(0);
  EXPECT_EQ(to_text(node.listen.value()), "0.0.0.0:4000");
  EXPECT_EQ(to_text(node.address.value()), "127.0.0.1:4201");
}

TEST(Config, AReloadAppliesOrReportsEverySetting) {
  const auto running = parse(one_node);
  const auto wanted = read_settings({SERENE_SOURCE_DIR "/tests/cli/no_defaults.conf"});
  const auto next = reloaded(running, wanted);
  auto mentioned = differences(running, next);
  EXPECT_THAT(mentioned,
              UnorderedElementsAre(
                  "[fetch] host_gap", "[fetch] address_connections", "[fetch] address_rate",
                  "[fetch] min_interval", "[fetch] max_interval", "[fetch] usual_interval",
                  "[fetch] shortest_interval", "[events] retention", "[events] disk_budget",
                  "[content] embed_hosts", "[content] raw", "[fetch] pages", "[fetch] icons",
                  "[mirror] disk_budget", "[mirror] feeds_per_token", "[log] requests"));
  std::ranges::copy(differences(next, wanted), std::back_inserter(mentioned));

  std::vector<std::string> all{"[[host_group]]", "[[platform]]"};
  for (const auto& section : settings_table().sections) {
    for (const auto& setting : section.settings)
      all.push_back(section.names().title().append(" ").append(setting.key));
  }
  for (const auto& setting : settings_table().node.settings) {
    if (setting.key != "name") all.push_back(std::string{"[[node]] a "}.append(setting.key));
  }
  EXPECT_THAT(mentioned, UnorderedElementsAreArray(all));
  EXPECT_EQ(reloaded(wanted, running).fetch.host_gap, wanted.fetch.host_gap) << "it has etcd";
}

TEST(Config, NodesMustAgreeOnWhatPublishersWouldNotice) {
  EXPECT_THAT(
      agreed_values(parse("[[host_group]]\nsuffix = 'a.example'\ngap = '1500ms'")),
      ElementsAre(Pair("[[host_group]]", "a.example 1500ms"), Pair("[bot] name", "SereneReader"),
                  Pair("[bot] url", "https://serenereader.com/bot"), Pair("[bot] version", "1.0"),
                  Pair("[fetch] address_connections", "16"), Pair("[fetch] address_rate", "50"),
                  Pair("[fetch] host_gap", "1s")));
}

}  // namespace
}  // namespace serene
