#include <fmt/format.h>

#include <caf/scoped_actor.hpp>

#include "actors/node/live.hpp"
#include "actors/node/node.hpp"
#include "actors/node/noted_address.hpp"
#include "actors/node/tls_system.hpp"

namespace serene {
namespace {

// Longer than a node waits for any part of a command. A dead node is noticed far sooner.
constexpr auto timeout = 15min;

struct Connection {
  std::string node;
  RpcServerActor rpc_server;
};

Error not_running(const NodeSettings& default_node) {
  return {ErrorCode::no_node,
          fmt::format("no node is running on {}; start one with `serenebot node`, or name a "
                      "configuration with --config FILE",
                      default_node.data.parent_path().string())};
}

TlsIdentity identity_for(const Settings& settings) {
  // The default node makes the secrets at its first start, so their lack is not the problem.
  if (!address_of(settings.nodes.front())) throw Failure{not_running(settings.nodes.front())};
  return operator_identity(settings.secrets);
}

}  // namespace

struct Client::Parts {
  Parts(const Settings& settings, const std::string& only_node)
      : nodes{only_node.empty() ? settings.nodes : std::vector{node_named(settings, only_node)}},
        system{identity_for(settings)} {}

  // The current connection, or a new one if that is the one that failed.
  Result<Connection> connect(const RpcServerActor& failed) {
    const std::scoped_lock lock{mutex};
    if (current.rpc_server && current.rpc_server != failed) return current;
    // The node that has just failed us is tried last.
    std::ranges::stable_partition(nodes,
                                  [&](const auto& each) { return each.name != current.node; });
    current = {};
    std::vector<std::string> problems;
    for (const auto& each : nodes) {
      const auto address = address_of(each);
      const auto rpc_server = address ? system.connect(*address) : fail(not_running(each));
      if (rpc_server) return current = {each.name, *rpc_server};
      if (!address) return fail(rpc_server.error());
      problems.push_back(fmt::format("{} at {}", each.name, rpc_server.error().message));
    }
    return fail(
        ErrorCode::no_node,
        fmt::format(
            "no node is reachable ({}); start one, or check the addresses in the configuration",
            fmt::join(problems, "; ")));
  }

  // Nothing if the connection ended first.
  std::optional<Result<std::string>> exchange(const RpcServerActor& rpc_server,
                                              const std::string& envelope) {
    const caf::scoped_actor self{system.actors(), /*hide=*/true};
    std::optional<Result<std::string>> answer;
    self->monitor(rpc_server);
    self->send(rpc_server, envelope);
    self->receive([&](const std::string& bytes) { answer = decode<Result<std::string>>(bytes); },
                  [](const caf::down_msg&) {}, [](const caf::error&) {},
                  caf::after(timeout) >>
                      [&] {
                        answer = fail(
                            ErrorCode::timeout,
                            "the node did not answer; see its log, or ask another with --node");
                      });
    self->demonitor(rpc_server.address());
    return answer;
  }

  std::vector<NodeSettings> nodes;
  TlsSystem system;
  std::mutex mutex;
  Connection current;
};

Client::Client(const Settings& settings, const std::string& only_node)
    : parts_{std::make_unique<Parts>(settings, only_node)} {}

Client::~Client() = default;

Result<std::string> Client::execute(const Command& command) {
  const auto envelope = encode(pack(RunCommand{command}));
  RpcServerActor failed;
  std::optional<Result<std::string>> refusal;  // by a node that is cut off from the rest
  for (std::size_t tries = 0; tries <= parts_->nodes.size(); ++tries) {
    const auto connection = parts_->connect(failed);
    if (!connection) return fail(connection.error());
    if (auto answer = parts_->exchange(connection->rpc_server, envelope)) {
      if (*answer || answer->error().code != ErrorCode::no_node)
        return for_client(std::move(*answer));
      refusal = std::move(answer);
    }
    failed = connection->rpc_server;
  }
  if (refusal) return for_client(std::move(*refusal));
  return fail(
      ErrorCode::no_node,
      "every node dropped the connection; see their logs, and that the secrets are this cluster's");
}

std::string Client::node() const {
  const std::scoped_lock lock{parts_->mutex};
  return parts_->current.node;
}

}  // namespace serene
