#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "actors/node/node.hpp"
#include "cli/output/cells.hpp"
#include "cli/output/views.hpp"
#include "cli/signals.hpp"
#include "cli/standalone/child.hpp"
#include "cli/standalone/standalone.hpp"
#include "cli/standalone/trial_config.hpp"
#include "config/config.hpp"
#include "config/given.hpp"
#include "config/values.hpp"
#include "messages/commands/nodes.hpp"
#include "net/signing/secrets.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

fs::path config_for_trial(const Invocation& call) {
  if (call.has("config") && call.has("data")) {
    throw Failure{ErrorCode::usage, "give --config or --data, not both"};
  }
  if (call.has("config")) return call.value("config");
  auto file = fs::path{call.value_or("data", "serenebot-data/trial")} / "cluster.conf";
  if (!fs::exists(file)) {
    fs::create_directories(file.parent_path());
    write_file(file, trial_config());
  }
  return file;
}

fs::path beside(const NodeSettings& node, const std::string& name) {
  return node.data.parent_path() / name;
}

// Unless the configuration names an etcd that is elsewhere or already running.
void start_etcd(const Settings& settings, std::optional<Child>& etcd) {
  if (settings.etcd.endpoints.size() != 1) return;
  const auto url = value_or_throw(Url::parse(settings.etcd.endpoints.front()));
  if (url.secure() || !is_loopback(url.host()) || free_port_from(url.port()) != url.port()) return;
  const auto peer = fmt::format("http://127.0.0.1:{}", free_port_from(url.port() + 1));
  const auto& first = settings.nodes.front();
  const std::vector<std::string> command{"etcd",
                                         "--name=trial",
                                         "--data-dir=" + beside(first, "etcd").string(),
                                         "--listen-client-urls=" + url.origin(),
                                         "--advertise-client-urls=" + url.origin(),
                                         "--listen-peer-urls=" + peer,
                                         "--initial-advertise-peer-urls=" + peer,
                                         "--initial-cluster=trial=" + peer,
                                         "--auto-compaction-retention=1h"};
  etcd.emplace("etcd (Debian's etcd-server)", command, beside(first, "etcd.log"));
}

void throw_if_ended(Child& child) {
  if (child.running()) return;
  throw Failure{ErrorCode::unavailable, fmt::format("{} ended: {} (from {})", child.name(),
                                                    child.last_words(), child.log().string())};
}

bool is_settled(Client& client) {
  const auto execute = std::bind_front(&Client::execute, &client);
  return attempt([&] { return run(execute, WaitUntilSafe{0s}); }).has_value();
}

void wait_until_ready(const Settings& settings, std::optional<Child>& etcd,
                      std::list<Child>& nodes) {
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  Client client{settings, ""};
  while (sleep_unless_stopped(500ms)) {
    const bool ready = is_settled(client);
    if (etcd) throw_if_ended(*etcd);
    std::ranges::for_each(nodes, throw_if_ended);
    if (ready) return;
    if (std::chrono::steady_clock::now() > deadline) {
      throw Failure{ErrorCode::timeout, "the cluster was not ready in two minutes; see " +
                                            nodes.front().log().string()};
    }
  }
}

void announce(const Settings& settings, const fs::path& config, const std::list<Child>& children,
              const Console& console) {
  const auto link = [](const std::optional<Endpoint>& endpoint, std::string_view path) {
    return or_null(endpoint ? fmt::format("http://{}{}", to_text(*endpoint), path) : "");
  };
  auto nodes = Json::array();
  auto child = children.begin();
  for (const auto& node : settings.nodes) {
    nodes.push_back({{"name", node.name},
                     {"pid", (child++)->pid()},
                     {"egress", node.egress},
                     {"api_url", link(node.api, "/")},
                     {"public_url", link(node.public_pages, "/bot")}});
  }
  if (console.json) return show(console, {{"config", config.string()}, {"nodes", nodes}});

  console.write(table_view(console, {"name", "pid", "egress", "api_url", "public_url"}, nodes));
  console.write(
      "\n" + record_view(console, {{"shell", fmt::format("{} --config {} shell",
                                                         program_invocation_name, config.string())},
                                   {"API token", (settings.secrets / "api.token").string()},
                                   {"logs", children.front().log().parent_path().string()}}));
  if (is_loopback(settings.nodes.front().bind)) {
    console.write(
        fmt::format("\nThese nodes reach only feeds on this machine. For others, set "
                    "bind = \"any\" in\n{}.\n",
                    printable(config.string())));
  }
  console.write("\nThe cluster is ready. Ctrl-C stops it.\n");
}

// Nodes may end and be started again by hand, which is a good way to try the cluster.
void supervise(std::optional<Child>& etcd, std::list<Child>& nodes, const Console& console) {
  while (sleep_unless_stopped(500ms)) {
    if (etcd) throw_if_ended(*etcd);
    nodes.remove_if([&](Child& node) {
      if (node.running()) return false;
      console.note(fmt::format("{} has ended; see {}", node.name(), node.log().string()));
      return true;
    });
    if (nodes.empty() && !etcd) throw Failure{ErrorCode::unavailable, "every node has ended"};
  }
}

}  // namespace

int run_trial_cluster(const Invocation& call, const Console& console) {
  const auto config = config_for_trial(call);
  // The nodes inherit the environment, and would all take what it says of one.
  for (const auto& [name, value] : process_environment()) {
    if (name.starts_with("SERENEBOT_NODE_")) unsetenv(name.c_str());
  }
  const auto settings = read_settings({.file = config, .environment = process_environment()});
  if (settings.has_default_node) {
    throw Failure{ErrorCode::bad_config,
                  config.string() + R"( has no [[node]]; run its one node with "serenebot node")"};
  }
  create_secrets(settings.secrets, node_names(settings));
  console.note(fmt::format("Starting the cluster of {}", config.string()));

  catch_stop_signals();
  std::optional<Child> etcd;  // declared first, to stop last
  std::list<Child> nodes;
  start_etcd(settings, etcd);
  for (const auto& node : settings.nodes) {
    const std::vector<std::string> command{
        fs::read_symlink("/proc/self/exe"), "--config=" + config.string(),
        "--log-level=" + call.value_or("log-level", "info"), "node", node.name};
    nodes.emplace_back("node " + node.name, command, beside(node, node.name + ".log"));
  }
  wait_until_ready(settings, etcd, nodes);
  if (!stop_requested()) announce(settings, config, nodes, console);
  supervise(etcd, nodes, console);
  console.note("Stopping the cluster.");
  return 0;
}

}  // namespace serene
