#include "actors/node/tls_system.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <unistd.h>

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/scoped_actor.hpp>
#include <csignal>
#include <cstring>
#include <thread>

#include "actors/node/tls_links.hpp"
#include "config/values.hpp"
#include "net/tls/listener.hpp"

namespace serene {
namespace {

constexpr auto connect_time = 3s;
constexpr int connect_attempts = 3;

[[noreturn]] void cannot_listen(const Endpoint& address, std::string_view cause) {
  throw Failure{ErrorCode::unavailable,
                fmt::format("cannot listen on {}: {}", to_text(address), cause)};
}

// The actor that speaks CAF's protocol over every connection.
caf::actor broker_of(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

// CAF 0.17 leaves an ended broker's mailbox open. A heartbeat that is left in it holds its sender,
// which is the broker itself, so neither would ever be freed.
void close_mailbox_at_end(const caf::actor& handle) {
  auto* broker = caf::actor_cast<caf::io::basp_broker*>(handle);
  // This is the step that a broker's own cleanup skips. The rest of it does nothing a second time.
  broker->attach_functor([broker](const caf::error& reason) {
    broker->scheduled_actor::cleanup(caf::error{reason}, nullptr);
  });
}

}  // namespace

TlsSystem::TlsSystem(std::optional<TlsIdentity> identity) : identity_{std::move(identity)} {
  // Work stealing spins while idle. The transport and the store's own threads need a core.
  config_.set("scheduler.policy", caf::atom("sharing"));
  config_.set("scheduler.max-threads", std::max(2U, std::thread::hardware_concurrency()) - 1);
  config_.set("scheduler.max-throughput", 64);
  if (identity_) {
    std::signal(SIGPIPE, SIG_IGN);
    config_.load<caf::io::middleman>();
    config_.set("middleman.app-identifiers", std::vector<std::string>{"serenebot"});
    config_.set("middleman.heartbeat-interval", caf::timespan{1s});
    config_.set("middleman.connection-timeout", caf::timespan{6s});
    config_.set("middleman.workers", 0);
  }
  system_ = std::make_unique<caf::actor_system>(config_);
  if (identity_) close_mailbox_at_end(broker_of(*system_));
}

TlsSystem::~TlsSystem() = default;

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

Endpoint TlsSystem::publish(const RpcServerActor& rpc_server, Endpoint address) {
  const auto opened = caf::io::network::new_tcp_acceptor_impl(address.port, address.host.c_str(),
                                                              /*reuse_addr=*/true);
  if (!opened) cannot_listen(address, system_->render(opened.error()));
  Descriptor socket{*opened};
  const auto port = caf::io::network::local_port_of_fd(socket.get());
  if (!port) cannot_listen(address, system_->render(port.error()));
  address.port = *port;
  const auto doorman = caf::make_counted<Doorman>(*system_, socket.get(), address);
  const caf::scoped_actor self{*system_, /*hide=*/true};
  self->request(broker_of(*system_), caf::infinite, caf::publish_atom::value,
                caf::io::doorman_ptr{doorman}, address.port,
                caf::actor_cast<caf::strong_actor_ptr>(rpc_server),
                system_->message_types(rpc_server))
      .receive([] {},
               [&](const caf::error& error) { cannot_listen(address, system_->render(error)); });
  listener_ = std::make_unique<TlsListener>(std::move(socket), identity_.value(),
                                            std::bind_front(&Doorman::admit, doorman));
  return address;
}

Result<RpcServerActor> TlsSystem::connect(const Endpoint& address) {
  const auto no_node = [&](const std::string& cause) {
    return fail(ErrorCode::no_node, to_text(address) + ": " + cause);
  };
  Result<RpcServerActor> rpc_server = no_node("the node refused the connection");
  const caf::scoped_actor self{*system_, /*hide=*/true};
  // A heartbeat that falls into CAF's handshake spoils it now and then.
  for (int attempt = 0; attempt < connect_attempts && !rpc_server; ++attempt) {
    auto connection = dial_tls(address, identity_.value());
    if (!connection) return no_node(connection.error().message);
    self->request(broker_of(*system_), connect_time, caf::connect_atom::value,
                  make_scribe(*system_, std::move(*connection)), address.port)
        .receive(
            [&](const caf::node_id&, const caf::strong_actor_ptr& actor,
                const std::set<std::string>&) {
              if (actor) rpc_server = caf::actor_cast<RpcServerActor>(actor);
            },
            [&](const caf::error& error) {
              if (error == caf::sec::request_timeout)
                rpc_server =
                    no_node("the node did not answer; see its log, or ask another with --node");
            });
  }
  return rpc_server;
}

}  // namespace serene
