#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <memory>
#include <optional>

#include "messages/interfaces.hpp"
#include "model/settings.hpp"
#include "net/signing/secrets.hpp"

namespace serene {

class TlsListener;

// A CAF actor system on real threads that talks to other processes over mutual TLS only.
class TlsSystem {
 public:
  // Without an identity it cannot talk to other processes at all.
  explicit TlsSystem(std::optional<TlsIdentity> identity);
  ~TlsSystem();

  caf::actor_system& actors() { return *system_; }

  // Throws Failure if the address cannot be listened on.
  static void require_free(const Endpoint& address);
  // Gives the address with the port that was bound.
  Endpoint publish(const RpcServerActor& rpc_server, Endpoint address);

  // Blocks for a few seconds at most.
  Result<RpcServerActor> connect(const Endpoint& address);

 private:
  std::optional<TlsIdentity> identity_;
  caf::actor_system_config config_;
  std::unique_ptr<caf::actor_system> system_;
  std::unique_ptr<TlsListener> listener_;
};

}  // namespace serene
