#include "actors/process/tls_repairs.hpp"

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <chrono>

#include "messages/error.hpp"

namespace {

using Steady = std::chrono::steady_clock;

constexpr auto handshake_time = std::chrono::seconds{3};

// CAF never clears OpenSSL's error queue, so one connection's error would be read as the next's.
template <auto ours, class... Arguments>
int call_openssl(const char* name, Arguments... arguments) {
  static const auto real = reinterpret_cast<decltype(ours)>(dlsym(RTLD_NEXT, name));
  ERR_clear_error();
  return real(arguments...);
}

Steady::time_point handshake_deadline(SSL* connection) {
  static const int slot = SSL_get_ex_new_index(
      0, nullptr, nullptr, nullptr, [](void*, void* deadline, CRYPTO_EX_DATA*, int, long, void*) {
        delete static_cast<Steady::time_point*>(deadline);
      });
  if (SSL_get_ex_data(connection, slot) == nullptr) {
    SSL_set_ex_data(connection, slot, new Steady::time_point{Steady::now() + handshake_time});
  }
  return *static_cast<Steady::time_point*>(SSL_get_ex_data(connection, slot));
}

// CAF spins while a handshake waits for its client. A short nap in each round of its loop spares
// the core. Only one handshake takes it, so that many silent clients slow the others no more.
void nap(SSL* connection) {
  thread_local const SSL* napper = nullptr;
  thread_local Steady::time_point last_nap;
  if (napper != connection && Steady::now() < last_nap + std::chrono::milliseconds{20}) return;
  pollfd client{.fd = SSL_get_fd(connection), .events = POLLIN};
  poll(&client, 1, 1);
  napper = connection;
  last_nap = Steady::now();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int SSL_read(SSL* connection, void* buffer, int size) {
  return call_openssl<SSL_read>("SSL_read", connection, buffer, size);
}

int SSL_write(SSL* connection, const void* buffer, int size) {
  return call_openssl<SSL_write>("SSL_write", connection, buffer, size);
}

int SSL_connect(SSL* connection) {
  return call_openssl<SSL_connect>("SSL_connect", connection);
}

int SSL_accept(SSL* connection) {
  if (Steady::now() > handshake_deadline(connection)) shutdown(SSL_get_fd(connection), SHUT_RDWR);
  const int result = call_openssl<SSL_accept>("SSL_accept", connection);
  if (result < 0 && SSL_want_read(connection)) nap(connection);
  return result;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace serene {

void require_tls_repairs() {
  if (dlsym(RTLD_DEFAULT, "SSL_accept") != reinterpret_cast<void*>(&SSL_accept)) {
    throw Failure{ErrorCode::unavailable, "the executable was linked without its TLS repairs"};
  }
}

}  // namespace serene
