#include <spdlog/spdlog.h>

#include "actors/cluster/clock_sync.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/text.hpp"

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
      if (peer.name != node().self.name) in_background(keep_connected(peer.name));
    }
    clock_sync_.start();
  }

  ClockReading on(ReadClock /*read*/) { return clock_sync_.reading(); }
  Future<Result<Nothing>> on(AwaitClock /*await*/) { return clock_sync_.settling(); }

  Future<Result<std::string>> on(const CallPeer& call) {
    const auto connection = connections_.find(call.node);
    if (connection != connections_.end() && connection->second.greeted) return send_call(call);
    return at_once<Result<std::string>>(out_of_reach(call.node));
  }

 private:
  using Answer = Promise<Result<std::string>>;

  struct Connection {
    RpcServerActor rpc_server;
    bool greeted = false;
    std::map<std::uint64_t, Answer> awaited;
    std::optional<Promise<Nothing>> ended;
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
    node().health.report_peers_in_reach(std::move(names));
  }

  Task<> keep_connected(std::string name) {
    // Two nodes that dial each other at the same moment can both fail, so their delays differ.
    const auto pace = node().environment.timing.check_every;
    while (true) {
      const Promise<Nothing> ended{*this};
      connections_[name].ended = ended;
      co_await connect(name);
      co_await ended.future();
      co_await sleep(name < node().self.name ? pace : pace * 2 / 3);
    }
  }

  Task<> connect(const std::string& name) {
    const auto rpc_server = co_await wait_for<Result<RpcServerActor>>([&](auto done) {
      node().environment.dialer->dial(node_named(node().settings(), name), std::move(done));
    });
    if (!rpc_server) co_return disconnect(name, rpc_server.error().message);
    auto& connection = connections_[name];
    connection.rpc_server = *rpc_server;
    monitor(*rpc_server);
    const auto bytes = co_await send_call({name, pack(Hello{}), node().environment.timing.reply});
    if (!connection.rpc_server) co_return;
    const auto answer = bytes ? decode<Result<std::string>>(*bytes) : bytes;
    if (!answer) co_return disconnect(name, answer.error().message);
    if (*answer != name) co_return disconnect(name, "its address is answered by node " + *answer);
    connection.greeted = true;
    connection.last_problem.clear();
    spdlog::info("peer_in_reach node={}", in_quotes(name));
    publish_reachable();
  }

  void disconnect(const std::string& name, const std::string& problem) {
    const auto old = std::exchange(connections_[name], {.last_problem = problem});
    if (old.rpc_server) demonitor(old.rpc_server.address());
    if (old.last_problem != problem)
      spdlog::warn("peer_out_of_reach node={} reason={}", in_quotes(name), in_quotes(problem));
    publish_reachable();
    for (const auto& [call_id, answer] : old.awaited) answer.set(out_of_reach(name));
    if (old.ended) old.ended->set({});
  }

  Future<Result<std::string>> send_call(const CallPeer& call) {
    auto& connection = connections_[call.node];
    auto future = connection.awaited.emplace(++last_call_id_, *this).first->second.future();
    const auto settle = [this, name = call.node,
                         call_id = last_call_id_](Result<std::string> answer) {
      if (auto awaited = connections_[name].awaited.extract(call_id))
        awaited.mapped().set(std::move(answer));
    };
    request(connection.rpc_server, call.timeout, encode(call.envelope))
        .then([settle](std::string& answer) { settle(std::move(answer)); },
              [settle, name = call.node](const caf::error&) { settle(out_of_reach(name)); });
    return future;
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
