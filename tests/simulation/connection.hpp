#pragma once

#include <caf/actor_control_block.hpp>
#include <optional>

#include "messages/interfaces.hpp"
#include "tests/simulation/world.hpp"

namespace serene::simulation {

// One node's connection to another node. Like TCP it keeps order and rides out a short cut, and
// like CAF it is given up after a silence.
class Connection {
 public:
  Connection(Process& caller, Process& callee, const RpcServerActor& rpc_server,
             Duration longest_silence);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { end(); }

  // The caller's handle to the callee's RPC server.
  RpcServerActor rpc_server() const;

  const Process& caller() const { return caller_; }
  const Process& callee() const { return callee_; }

  // To be called whenever a link or a process has changed.
  void review(bool cut);
  // Lets go of the actors, and tells the caller.
  void end();

 private:
  void carry(Process& receiver, Action deliver);

  Process& caller_;
  Process& callee_;
  Duration longest_silence_;
  caf::strong_actor_ptr asker_;
  caf::strong_actor_ptr rpc_server_;
  caf::strong_actor_ptr near_end_;  // null once it has ended
  caf::strong_actor_ptr far_end_;
  bool cut_ = false;
  std::optional<Time> silent_since_;
  Time last_arrival_;
  std::vector<std::pair<Process*, Action>> held_;
};

}  // namespace serene::simulation
