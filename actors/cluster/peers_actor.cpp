#include <spdlog/spdlog.h>

#include "actors/cluster/clock_sync.hpp"
#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

// Keeps a connection to every other node. When a connection drops, its open calls fail at once
// instead of at their timeouts.
class Peers : public TypedActor<Peers, PeersActor> {
 public:
  Peers(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::peers} {
    set_down_handler([this](const caf::down_msg& down) {
      for (auto& [name, connection] : connections_) {
        if (connection.rpc_server && connection.rpc_server.address() == down.source)
          disconnect(name, "the connection ended");
      }
    });
  }

  void start() override {
    for (const auto& peer : node().settings().nodes) {
      if (peer.name != node().self.name) dial(peer.name);
    }
    clock_sync_.start();
  }

  void on(ReadClock /*read*/, const Respond<ClockReading>& respond) {
    respond(clock_sync_.reading());
  }

  void on(const CallPeer& call, const Respond<std::string>& respond) {
    const auto connection = connections_.find(call.node);
    if (connection == connections_.end() || !connection->second.greeted)
      return respond(out_of_reach(call.node));
    send_call(call, respond);
  }

 private:
  struct Connection {
    RpcServerActor rpc_server;
    bool greeted = false;
    std::map<std::uint64_t, Respond<std::string>> awaited;
    std::string last_problem;
  };

  static tl::unexpected<Error> out_of_reach(const std::string& name) {
    return fail(ErrorCode::out_of_reach,
                name.empty() ? "the shard has no owner yet" : "node " + name + " is out of reach");
  }

  void stop() override {
    connections_.clear();
    publish_reachable();
  }

  void publish_reachable() const {
    std::set<std::string> names;
    for (const auto& [name, connection] : connections_) {
      if (connection.greeted) names.insert(name);
    }
    node().reachable_peers.set(std::move(names));
  }

  void dial(const std::string& name) {
    node().environment.dialer->dial(
        node_named(node().settings(), name),
        resuming<RpcServerActor>([this, name](const Result<RpcServerActor>& rpc_server) {
          rpc_server ? greet(name, *rpc_server) : disconnect(name, rpc_server.error().message);
        }));
  }

  void greet(const std::string& name, const RpcServerActor& rpc_server) {
    connections_[name].rpc_server = rpc_server;
    monitor(rpc_server);
    send_call({name, pack(Hello{}), node().environment.timing.reply},
              [this, name](const auto& bytes) {
                auto& connection = connections_[name];
                if (!connection.rpc_server) return;
                const auto answer = bytes ? decode<Result<std::string>>(*bytes) : bytes;
                if (!answer) return disconnect(name, answer.error().message);
                if (*answer != name)
                  return disconnect(name, "its address is answered by node " + *answer);
                connection.greeted = true;
                connection.last_problem.clear();
                spdlog::info("peer_in_reach node={}", in_quotes(name));
                publish_reachable();
              });
  }

  void disconnect(const std::string& name, const std::string& problem) {
    const auto ended = std::exchange(connections_[name], {.last_problem = problem});
    if (ended.rpc_server) demonitor(ended.rpc_server.address());
    if (ended.last_problem != problem)
      spdlog::warn("peer_out_of_reach node={} reason={}", in_quotes(name), in_quotes(problem));
    publish_reachable();
    for (const auto& [call_id, respond] : ended.awaited) respond(out_of_reach(name));
    // Two nodes that dial each other at the same moment can both fail, so their delays differ.
    const auto pace = node().environment.timing.check_every;
    after(name < node().self.name ? pace : pace * 2 / 3, [this, name] { dial(name); });
  }

  void send_call(const CallPeer& call, const Respond<std::string>& respond) {
    auto& connection = connections_[call.node];
    connection.awaited.emplace(++last_call_id_, respond);
    const auto settle = [this, name = call.node,
                         call_id = last_call_id_](Result<std::string> answer) {
      if (auto awaited = connections_[name].awaited.extract(call_id))
        awaited.mapped()(std::move(answer));
    };
    request(connection.rpc_server, call.timeout, encode(call.envelope))
        .then([settle](std::string& answer) { settle(std::move(answer)); },
              [settle, name = call.node](const caf::error&) { settle(out_of_reach(name)); });
  }

  std::map<std::string, Connection> connections_;
  std::uint64_t last_call_id_ = 0;
  ClockSync clock_sync_{*this};
};

}  // namespace

PeersActor spawn_peers(const Spawner& spawner) {
  return spawner.spawn<Peers>();
}

}  // namespace serene
