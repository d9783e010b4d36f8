#pragma once

#include <openssl/ssl.h>

#include <chrono>
#include <cstdint>
#include <optional>

#include "model/settings.hpp"
#include "net/signing/secrets.hpp"
#include "util/error.hpp"
#include "util/handles.hpp"

namespace serene {

constexpr std::chrono::seconds handshake_time{3};

// One end of a mutual TLS connection on a non-blocking socket. The CA is the cluster's own, so
// every certificate that it signed is trusted alike, whatever host it names.
class TlsSession {
 public:
  enum class Role : std::uint8_t { client, server };
  enum class Handshake : std::uint8_t { complete, wants_read, wants_write, untrusted, failed };

  // Reads the identity's files anew, so that a renewed certificate needs no restart.
  static Result<TlsSession> start(int socket, Role role, const TlsIdentity& identity);

  Handshake continue_handshake();

  // These give the number of bytes, 0 if the socket is not ready, or nothing once it has ended.
  std::optional<std::size_t> read(void* buffer, std::size_t size);
  std::optional<std::size_t> write(const void* buffer, std::size_t size);

  // Bytes that can be read although the socket may have no more.
  std::size_t buffered() const;

 private:
  explicit TlsSession(SSL* ssl) : ssl_{ssl} {}

  std::optional<std::size_t> outcome(int result, std::size_t bytes) const;

  Owned<SSL, SSL_free> ssl_;
};

// A connection whose handshake is complete.
struct TlsConnection {
  Descriptor socket;
  TlsSession session;
};

// Blocks for `handshake_time` at most on each of the host's addresses.
Result<TlsConnection> dial_tls(const Endpoint& address, const TlsIdentity& identity);

}  // namespace serene
