#pragma once

#include <caf/io/doorman.hpp>
#include <caf/io/scribe.hpp>

#include "net/tls/connection.hpp"

// Gives our TLS connections to CAF. Its own TLS module is not used, because it spins while a
// handshake waits, lets one connection's error end others, and aborts if it cannot read a file.
namespace serene {

// A scribe is CAF's name for a connection.
caf::io::scribe_ptr make_scribe(caf::actor_system& system, TlsConnection connection);

// A doorman is CAF's name for a listening socket. This one has no socket: it is given connections.
class Doorman final : public caf::io::doorman {
 public:
  Doorman(caf::actor_system& system, int listening_socket, Endpoint address);

  // May be called from any thread.
  void admit(TlsConnection connection);

  std::string addr() const override { return address_.host; }
  std::uint16_t port() const override { return address_.port; }
  void graceful_shutdown() override;

  // TlsListener accepts the connections, so CAF's event loop watches no socket.
  void launch() override {}
  void add_to_loop() override {}
  void remove_from_loop() override {}
  bool new_connection() override { return false; }

 private:
  caf::actor_system& system_;
  Endpoint address_;
};

}  // namespace serene
