#include "actors/node/tls_links.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <caf/actor_system_config.hpp>
#include <caf/io/broker.hpp>
#include <caf/io/middleman.hpp>

#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

TEST(TlsLinks, OneThatIsClosedAsSoonAsItIsOpenedGivesUpItsSocket) {
  const ScratchFolder scratch;
  const auto secrets = scratch / "secrets";
  create_secrets(secrets, {});
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  const Descriptor peer{ends[1]};
  auto session = TlsSession::start(ends[0], TlsSession::Role::server, operator_identity(secrets));
  TlsConnection connection{Descriptor{ends[0]}, std::move(session.value())};
  {
    caf::actor_system_config config;
    config.load<caf::io::middleman>();
    caf::actor_system system{config};
    const auto open_and_close = [](caf::io::broker* self, TlsConnection* link) {
      const auto scribe = make_scribe(self->system(), std::move(*link));
      self->add_scribe(scribe);
      self->configure_read(scribe->hdl(), caf::io::receive_policy::exactly(1));
      self->close(scribe->hdl());
    };
    system.middleman().spawn_broker(open_and_close, &connection);
  }
  pollfd hang_up{.fd = peer.get()};
  EXPECT_EQ(poll(&hang_up, 1, 0), 1);
}

}  // namespace
}  // namespace serene
