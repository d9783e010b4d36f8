#pragma once

#include <memory>
#include <string>

#include "actors/runtime/actor.hpp"

namespace serene {

// All the actors of one node, in an actor system and an environment that the caller provides.
class NodeActors {
 public:
  // Throws Failure if the store cannot be used.
  NodeActors(caf::actor_system& system, Settings settings, const std::string& name,
             Environment environment);
  NodeActors(const NodeActors&) = delete;
  NodeActors& operator=(const NodeActors&) = delete;
  ~NodeActors() { halt(); }

  Context& node() const { return *node_; }
  const RpcServerActor& rpc_server() const { return rpc_server_; }

  // From any thread. If the node halts first, `then` is dropped uncalled.
  template <Message T>
  void ask(T request, std::function<void(AnswerTo<T>)> then) const {
    post([request = std::move(request), then = std::move(then)](Actor& self) mutable {
      self.in_background(relay(self.ask(std::move(request)), std::move(then)));
    });
  }

  // Stops as a crash does. The environment must last until `actor_stats` shows no live actor.
  void halt();

 private:
  static Task<> relay(auto answer, auto then) { then(co_await answer); }
  void post(std::function<void(Actor&)> callback) const;

  std::shared_ptr<Context> node_;
  SupervisorActor supervisor_;
  RpcServerActor rpc_server_;
};

}  // namespace serene
