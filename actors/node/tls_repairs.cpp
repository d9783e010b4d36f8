#include "actors/node/tls_repairs.hpp"

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"

namespace {

using Steady = std::chrono::steady_clock;

constexpr auto handshake_time = std::chrono::seconds{3};

std::mutex identity_mutex;
std::set<std::string> identity_files;

// Strangers decide how often these things happen.
void complain_rarely(std::string_view reason) {
  static std::atomic<Steady::time_point> silent_until;
  if (Steady::now() < silent_until.load()) return;
  silent_until = Steady::now() + std::chrono::minutes{1};
  spdlog::error("connection_failed reason={}", serene::in_quotes(reason));
}

// CAF reads its certificates anew for each connection, and aborts the process if it cannot, as when
// descriptors have run out. Going on without the file makes only that one handshake fail.
int survive(int loaded, const char* file) {
  const std::scoped_lock lock{identity_mutex};
  if (loaded == 1 || file == nullptr || !identity_files.contains(file)) return loaded;
  complain_rarely(fmt::format("cannot read {}", file));
  return 1;
}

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
  return call_openssl<SSL_read>(__func__, connection, buffer, size);
}

int SSL_write(SSL* connection, const void* buffer, int size) {
  return call_openssl<SSL_write>(__func__, connection, buffer, size);
}

int SSL_connect(SSL* connection) {
  return call_openssl<SSL_connect>(__func__, connection);
}

int SSL_accept(SSL* connection) {
  if (Steady::now() > handshake_deadline(connection)) shutdown(SSL_get_fd(connection), SHUT_RDWR);
  const int result = call_openssl<SSL_accept>(__func__, connection);
  if (result < 0 && SSL_want_read(connection)) nap(connection);
  return result;
}

int SSL_CTX_use_certificate_chain_file(SSL_CTX* context, const char* file) {
  return survive(call_openssl<SSL_CTX_use_certificate_chain_file>(__func__, context, file), file);
}

int SSL_CTX_use_PrivateKey_file(SSL_CTX* context, const char* file, int type) {
  return survive(call_openssl<SSL_CTX_use_PrivateKey_file>(__func__, context, file, type), file);
}

int SSL_CTX_load_verify_locations(SSL_CTX* context, const char* file, const char* folder) {
  return survive(call_openssl<SSL_CTX_load_verify_locations>(__func__, context, file, folder),
                 file);
}

// With no descriptor for it a client stays in the queue, and CAF would try again without a pause.
int accept(int listener, sockaddr* address, socklen_t* length) {
  const int connection = accept4(listener, address, length, 0);
  if (const int error = errno; connection < 0 && (error == EMFILE || error == ENFILE)) {
    complain_rarely("too many open files");
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
    errno = error;
  }
  return connection;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace serene {

void require_tls_repairs(const TlsIdentity& identity) {
  if (dlsym(RTLD_DEFAULT, "SSL_accept") != reinterpret_cast<void*>(&SSL_accept)) {
    throw Failure{ErrorCode::unavailable, "the executable was linked without its TLS repairs"};
  }
  const std::scoped_lock lock{identity_mutex};
  identity_files.insert(
      {identity.ca.string(), identity.certificate.string(), identity.key.string()});
}

}  // namespace serene
