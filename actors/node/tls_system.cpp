#include "actors/node/tls_system.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <unistd.h>

#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/scoped_actor.hpp>
#include <csignal>
#include <cstring>
#include <thread>

#include "actors/node/tls_repairs.hpp"

namespace serene {
namespace {

constexpr auto connect_time = 3s;
constexpr int connect_attempts = 3;

std::string text_of(const Endpoint& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format(fmt::runtime(is_ipv6 ? "[{}]:{}" : "{}:{}"), address.host, address.port);
}

[[noreturn]] void cannot_listen(const Endpoint& address, std::string_view cause) {
  throw Failure{ErrorCode::unavailable,
                fmt::format("cannot listen on {}: {}", text_of(address), cause)};
}

// CAF connects to one address at a time and waits for ever, so a silent peer would block the rest.
// A handshake of our own, with a deadline, finds out first, and names what is wrong.
Result<Nothing> probe(const Endpoint& address, const TlsIdentity& identity) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl{curl_easy_init(),
                                                                 curl_easy_cleanup};
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set(CURLOPT_URL, ("https://" + text_of(address)).c_str());
  set(CURLOPT_CONNECT_ONLY, 1L);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(Duration{connect_time}.count()));
  set(CURLOPT_CAINFO, identity.ca.c_str());
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  set(CURLOPT_SSLCERT, identity.certificate.c_str());
  set(CURLOPT_SSLKEY, identity.key.c_str());
  // The CA is the cluster's own, and every certificate that it signed is trusted alike.
  set(CURLOPT_SSL_VERIFYHOST, 0L);
  const auto outcome = curl_easy_perform(curl.get());
  if (outcome == CURLE_OK) return Nothing{};
  const auto* cause = outcome == CURLE_PEER_FAILED_VERIFICATION
                          ? "its certificate is not from the CA in these secrets"
                          : curl_easy_strerror(outcome);
  return fail(ErrorCode::no_node, fmt::format("{}: {}", text_of(address), cause));
}

}  // namespace

TlsSystem::TlsSystem(std::optional<TlsIdentity> identity) : identity_{std::move(identity)} {
  // Work stealing spins while idle. The transport and the store's own threads need a core.
  config_.set("scheduler.policy", caf::atom("sharing"));
  config_.set("scheduler.max-threads", std::max(2U, std::thread::hardware_concurrency()) - 1);
  config_.set("scheduler.max-throughput", 64);
  if (identity_) {
    std::signal(SIGPIPE, SIG_IGN);
    require_tls_repairs(*identity_);
    config_.load<caf::io::middleman>().load<caf::openssl::manager>();
    config_.set("middleman.app-identifiers", std::vector<std::string>{"serenebot"});
    config_.set("middleman.heartbeat-interval", caf::timespan{1s});
    config_.set("middleman.connection-timeout", caf::timespan{6s});
    config_.set("middleman.workers", 0);
    config_.openssl_cafile = identity_->ca;
    config_.openssl_certificate = identity_->certificate;
    config_.openssl_key = identity_->key;
  }
  system_ = std::make_unique<caf::actor_system>(config_);
  if (identity_ && !system_->openssl_manager().authentication_enabled()) {
    throw Failure{ErrorCode::bad_config, "mutual TLS could not be switched on"};
  }
}

void TlsSystem::require_free(const Endpoint& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const auto port = std::to_string(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found)) {
    cannot_listen(address, gai_strerror(error));
  }
  const int trial = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(trial, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const int error = bind(trial, found->ai_addr, found->ai_addrlen) == 0 ? 0 : errno;
  close(trial);
  freeaddrinfo(found);
  if (error != 0) cannot_listen(address, std::generic_category().message(error));
}

void TlsSystem::publish(const RpcServerActor& rpc_server, const Endpoint& address) {
  const auto port =
      caf::openssl::publish(rpc_server, address.port, address.host.c_str(), /*reuse=*/true);
  if (!port) cannot_listen(address, system_->render(port.error()));
}

Result<RpcServerActor> TlsSystem::connect(const Endpoint& address) {
  if (auto reached = probe(address, identity_.value()); !reached) return fail(reached.error());
  Result<RpcServerActor> rpc_server =
      fail(ErrorCode::no_node, text_of(address) + ": the node refused the connection");
  const caf::scoped_actor self{*system_, /*hide=*/true};
  // A heartbeat that falls into CAF's handshake spoils it now and then.
  for (int attempt = 0; attempt < connect_attempts && !rpc_server; ++attempt) {
    self->request(system_->openssl_manager().actor_handle(), connect_time, caf::connect_atom::value,
                  address.host, address.port)
        .receive(
            [&](const caf::node_id&, const caf::strong_actor_ptr& actor,
                const std::set<std::string>&) {
              if (actor) rpc_server = caf::actor_cast<RpcServerActor>(actor);
            },
            [&](const caf::error& error) {
              if (error != caf::sec::request_timeout) return;
              rpc_server = fail(ErrorCode::no_node, text_of(address) + ": the node did not answer");
            });
  }
  return rpc_server;
}

}  // namespace serene
