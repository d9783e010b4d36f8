#include "net/tls/listener.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>

#include "util/text.hpp"

namespace serene {
namespace {

using Steady = std::chrono::steady_clock;

// Strangers must not use up the node's descriptors. The oldest handshake gives way to a new one,
// because a real peer finishes at once.
constexpr std::size_t most_pending = 128;
constexpr auto accept_pause = 100ms;

}  // namespace

TlsListener::TlsListener(Descriptor socket, TlsIdentity identity, Admit admit)
    : socket_{std::move(socket)},
      identity_{std::move(identity)},
      admit_{std::move(admit)},
      thread_{[this](const std::stop_token& stop) { run(stop); }} {}

void TlsListener::run(const std::stop_token& stop) {
  const std::stop_callback wake{stop, [this] { poller_.wake(); }};
  fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  watch(socket_.get(), true, false);
  while (!stop.stop_requested()) {
    for (const auto& event : poller_.wait(time_to_next_deadline())) {
      event.socket == socket_.get() ? accept_one() : continue_handshake(event.socket);
    }
    const auto now = Steady::now();
    while (!pending_.empty() && pending_.front().deadline <= now) drop(pending_.begin());
    if (paused_until_ && *paused_until_ <= now) {
      paused_until_.reset();
      watch(socket_.get(), true, false);
    }
  }
}

std::optional<Duration> TlsListener::time_to_next_deadline() const {
  if (pending_.empty() && !paused_until_) return std::nullopt;
  auto next = paused_until_.value_or(Steady::time_point::max());
  if (!pending_.empty()) next = std::min(next, pending_.front().deadline);
  return std::max(Duration{0}, std::chrono::ceil<Duration>(next - Steady::now()));
}

void TlsListener::accept_one() {
  Descriptor client{accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (!client.valid()) {
    if (errno == EAGAIN || errno == ECONNABORTED) return;
    // Without a descriptor for it the client stays in the queue, and the socket stays readable.
    log_failure(errno == EMFILE ? "too many open files" : system_message());
    watch(socket_.get(), false, false);
    paused_until_ = Steady::now() + accept_pause;
    return;
  }
  if (pending_.size() == most_pending) drop(pending_.begin());
  watch(client.get(), true, false);
  pending_.push_back({std::move(client), Steady::now() + handshake_time});
}

void TlsListener::continue_handshake(int socket) {
  const auto client =
      std::ranges::find(pending_, socket, [](const Pending& each) { return each.socket.get(); });
  if (client == pending_.end()) return;
  if (!client->session) {
    auto session = TlsSession::start(socket, TlsSession::Role::server, identity_);
    if (!session) {
      log_failure(session.error().message);
      return drop(client);
    }
    client->session = std::move(*session);
  }
  using enum TlsSession::Handshake;
  const auto state = client->session->continue_handshake();
  if (state == wants_read || state == wants_write) {
    return watch(socket, state == wants_read, state == wants_write);
  }
  if (state != complete) return drop(client);
  watch(socket, false, false);
  admit_({std::move(client->socket), std::move(*client->session)});
  pending_.erase(client);
}

void TlsListener::watch(int socket, bool read, bool write) {
  poller_.watch(socket, Poller::Owner::listener, read, write);
}

void TlsListener::drop(std::list<Pending>::iterator client) {
  watch(client->socket.get(), false, false);
  pending_.erase(client);
}

// Strangers decide how often these failures happen.
void TlsListener::log_failure(std::string_view reason) {
  if (failure_log_.allows()) spdlog::error("connection_failed reason={}", in_quotes(reason));
}

}  // namespace serene
