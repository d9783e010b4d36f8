#include "actors/node/tls_links.hpp"

#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/stream_impl.hpp>

namespace serene {
namespace {

namespace network = caf::io::network;

network::default_multiplexer& event_loop(caf::actor_system& system) {
  return static_cast<network::default_multiplexer&>(system.middleman().backend());
}

// How CAF's stream reads and writes.
struct TlsPolicy {
  static network::rw_state report(std::optional<std::size_t> bytes, std::size_t& count) {
    count = bytes.value_or(0);
    return bytes ? network::rw_state::success : network::rw_state::failure;
  }

  network::rw_state read_some(std::size_t& count, int /*socket*/, void* buffer, std::size_t size) {
    return report(session.read(buffer, size), count);
  }

  network::rw_state write_some(std::size_t& count, int /*socket*/, const void* buffer,
                               std::size_t size) {
    return report(session.write(buffer, size), count);
  }

  bool must_read_more(int /*socket*/, std::size_t wanted) const {
    return session.buffered() >= wanted;
  }

  TlsSession session;
};

class Scribe final : public caf::io::scribe {
 public:
  // The stream closes the socket.
  Scribe(caf::actor_system& system, TlsConnection connection)
      : scribe{caf::io::connection_handle::from_int(connection.socket.get())},
        stream_{event_loop(system), connection.socket.release(),
                TlsPolicy{std::move(connection.session)}} {}

  void configure_read(caf::io::receive_policy::config amount) override {
    stream_.configure_read(amount);
    if (!std::exchange(reading_, true)) stream_.start(this);
  }

  void graceful_shutdown() override {
    const caf::intrusive_ptr<Scribe> alive{this};
    stream_.graceful_shutdown();
    detach(&stream_.backend(), /*invoke_disconnect_message=*/false);
    // The stream holds this scribe until the event loop says that it has stopped reading. The loop
    // says nothing of a socket that is added and removed in one turn, as when a heartbeat ends a
    // link that has just been made.
    if ((stream_.eventbf() & network::input_mask) == 0)
      stream_.removed_from_loop(network::operation::read);
  }

  std::string addr() const override {
    const auto peer = network::remote_addr_of_fd(stream_.fd());
    return peer ? *peer : "";
  }

  std::uint16_t port() const override {
    const auto peer = network::remote_port_of_fd(stream_.fd());
    return peer ? *peer : 0;
  }

  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  void flush() override { stream_.flush(this); }
  void ack_writes(bool wanted) override { stream_.ack_writes(wanted); }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override { stream_.passivate(); }

 private:
  network::stream_impl<TlsPolicy> stream_;
  bool reading_ = false;
};

}  // namespace

caf::io::scribe_ptr make_scribe(caf::actor_system& system, TlsConnection connection) {
  return caf::make_counted<Scribe>(system, std::move(connection));
}

Doorman::Doorman(caf::actor_system& system, int listening_socket, Endpoint address)
    : doorman{caf::io::accept_handle::from_int(listening_socket)},
      system_{system},
      address_{std::move(address)} {}

void Doorman::admit(TlsConnection connection) {
  event_loop(system_).post([self = caf::intrusive_ptr<Doorman>{this},
                            scribe = make_scribe(system_, std::move(connection))] {
    if (self->detached()) return;
    self->parent()->add_scribe(scribe);
    self->doorman::new_connection(&event_loop(self->system_), scribe->hdl());
  });
}

void Doorman::graceful_shutdown() {
  detach(&event_loop(system_), /*invoke_disconnect_message=*/false);
}

}  // namespace serene
