#include "net/tls/connection.hpp"

#include <netdb.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

namespace serene {
namespace {

using Steady = std::chrono::steady_clock;

// False if the deadline comes first.
bool wait_until_ready(int socket, short events, Steady::time_point deadline) {
  while (true) {
    const auto left = std::chrono::ceil<Duration>(deadline - Steady::now());
    if (left <= 0ms) return false;
    pollfd watched{.fd = socket, .events = events};
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  }
}

Result<TlsConnection> dial_one(const addrinfo& address, const TlsIdentity& identity) {
  const auto deadline = Steady::now() + handshake_time;
  const auto timed_out = fail(ErrorCode::timeout, "Timeout was reached");
  const auto refused = fail(ErrorCode::connect, "Couldn't connect to server");

  Descriptor socket{::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket.valid()) return fail(ErrorCode::unavailable, system_message());
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) {
    return refused;
  }
  if (!wait_until_ready(socket.get(), POLLOUT, deadline)) return timed_out;
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0) {
    return refused;
  }

  auto session = TlsSession::start(socket.get(), TlsSession::Role::client, identity);
  if (!session) return fail(session.error());
  while (true) {
    using enum TlsSession::Handshake;
    const auto state = session->continue_handshake();
    if (state == complete) return TlsConnection{std::move(socket), std::move(*session)};
    if (state == failed) return fail(ErrorCode::tls, "SSL connect error");
    if (state == untrusted) {
      return fail(ErrorCode::tls, "its certificate is not from the CA in these secrets");
    }
    if (!wait_until_ready(socket.get(), state == wants_read ? POLLIN : POLLOUT, deadline)) {
      return timed_out;
    }
  }
}

}  // namespace

Result<TlsSession> TlsSession::start(int socket, Role role, const TlsIdentity& identity) {
  const auto unreadable = [](const std::filesystem::path& file) {
    return fail(ErrorCode::unavailable, "cannot read " + file.string());
  };
  const Owned<SSL_CTX, SSL_CTX_free> owned{SSL_CTX_new(TLS_method())};
  auto* context = owned.get();
  if (context == nullptr) return fail(ErrorCode::unavailable, "cannot start TLS");
  if (SSL_CTX_load_verify_file(context, identity.ca.c_str()) != 1) return unreadable(identity.ca);
  if (SSL_CTX_use_certificate_chain_file(context, identity.certificate.c_str()) != 1) {
    return unreadable(identity.certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(context, identity.key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return unreadable(identity.key);
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // TLS 1.3 has no renegotiation, in which a write could have to wait for the peer to speak.
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  // No session is ever resumed, as each has a context of its own.
  SSL_CTX_set_num_tickets(context, 0);

  TlsSession session{SSL_new(context)};
  auto* ssl = session.ssl_.get();
  if (ssl == nullptr || SSL_set_fd(ssl, socket) != 1) {
    return fail(ErrorCode::unavailable, "cannot start TLS");
  }
  role == Role::client ? SSL_set_connect_state(ssl) : SSL_set_accept_state(ssl);
  return session;
}

// OpenSSL keeps one error queue for each thread. Each call below clears it first, or one
// connection's error would be read as the next one's.

TlsSession::Handshake TlsSession::continue_handshake() {
  ERR_clear_error();
  switch (SSL_get_error(ssl_.get(), SSL_do_handshake(ssl_.get()))) {
    case SSL_ERROR_NONE:
      return Handshake::complete;
    case SSL_ERROR_WANT_READ:
      return Handshake::wants_read;
    case SSL_ERROR_WANT_WRITE:
      return Handshake::wants_write;
    default:
      return SSL_get_verify_result(ssl_.get()) == X509_V_OK ? Handshake::failed
                                                            : Handshake::untrusted;
  }
}

std::optional<std::size_t> TlsSession::read(void* buffer, std::size_t size) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int result = SSL_read_ex(ssl_.get(), buffer, size, &bytes);
  return outcome(result, bytes);
}

std::optional<std::size_t> TlsSession::write(const void* buffer, std::size_t size) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int result = SSL_write_ex(ssl_.get(), buffer, size, &bytes);
  return outcome(result, bytes);
}

std::optional<std::size_t> TlsSession::outcome(int result, std::size_t bytes) const {
  const int error = SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_NONE) return bytes;
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return 0;
  return std::nullopt;
}

std::size_t TlsSession::buffered() const {
  return static_cast<std::size_t>(SSL_pending(ssl_.get()));
}

Result<TlsConnection> dial_tls(const Endpoint& address, const TlsIdentity& identity) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  Error error{ErrorCode::dns, "Couldn't resolve host name"};
  const auto port = std::to_string(address.port);
  if (getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found) != 0) return fail(error);
  const Owned<addrinfo, freeaddrinfo> owned{found};
  for (const auto* each = found; each != nullptr; each = each->ai_next) {
    auto connection = dial_one(*each, identity);
    if (connection || connection.error().code == ErrorCode::tls) return connection;
    error = connection.error();
  }
  return fail(error);
}

}  // namespace serene
