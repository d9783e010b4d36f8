#include <fmt/format.h>

#include <caf/scoped_actor.hpp>

#include "actors/node/live.hpp"
#include "actors/node/node.hpp"
#include "actors/node/tls_system.hpp"

namespace serene {
namespace {

// Longer than a node waits for any part of a command. A dead node is noticed far sooner.
constexpr auto patience = 15min;

struct Connection {
  std::string node;
  DoorActor door;
};

}  // namespace

struct Client::Parts {
  Parts(const Settings& settings, const std::string& only_node)
      : nodes{only_node.empty() ? settings.nodes : std::vector{node_named(settings, only_node)}},
        system{operator_identity(settings.secrets)} {}

  // The current connection, or a new one if that is the one that failed.
  Result<Connection> connect(const DoorActor& failed) {
    const std::scoped_lock lock{mutex};
    if (current.door && current.door != failed) return current;
    // The node that has just failed us is tried last.
    std::ranges::stable_partition(nodes,
                                  [&](const auto& each) { return each.name != current.node; });
    current = {};
    std::vector<std::string> problems;
    for (const auto& each : nodes) {
      const auto door = system.connect(each.address.value());
      if (door) return current = {each.name, *door};
      problems.push_back(fmt::format("{} at {}", each.name, door.error().message));
    }
    return fail(ErrorCode::no_node,
                fmt::format("no node is reachable ({})", fmt::join(problems, "; ")));
  }

  // Nothing if the connection ended first.
  std::optional<Result<Reply>> exchange(const DoorActor& door, const std::string& parcel) {
    const caf::scoped_actor self{system.actors(), /*hide=*/true};
    std::optional<Result<Reply>> answer;
    self->monitor(door);
    self->send(door, parcel);
    self->receive([&](const std::string& bytes) { answer = decode<Result<Reply>>(bytes); },
                  [](const caf::down_msg&) {}, [](const caf::error&) {},
                  caf::after(patience) >>
                      [&] { answer = fail(ErrorCode::timeout, "the node did not answer"); });
    self->demonitor(door.address());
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

Reply Client::execute(const Command& command) {
  const auto parcel = encode(pack(RunCommand{command}));
  DoorActor failed;
  for (std::size_t tries = 0; tries <= parts_->nodes.size(); ++tries) {
    const auto connection = parts_->connect(failed);
    if (!connection) return {.error = connection.error()};
    if (auto answer = parts_->exchange(connection->door, parcel))
      return reply_of(std::move(*answer));
    failed = connection->door;
  }
  return {.error = Error{ErrorCode::no_node, "every node dropped the connection"}};
}

std::string Client::node() const {
  const std::scoped_lock lock{parts_->mutex};
  return parts_->current.node;
}

}  // namespace serene
