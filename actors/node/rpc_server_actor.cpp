#include <fmt/core.h>

#include "actors/node/change_log.hpp"
#include "actors/runtime/spawn.hpp"

namespace serene {
namespace {

using RpcServerInterface = RpcServerActor::extend<Signature<Callback>>;

// Unpacks what other processes send, asks the actor concerned, and packs its answer.
class RpcServer : public BasicActor<RpcServerInterface> {
 public:
  RpcServer(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : BasicActor{config, context, Kind::rpc_server} {
    // By default CAF lets a stray message end its sender, and a stray error its receiver.
    set_default_handler(caf::drop);
    set_error_handler([](caf::error&) {});
  }

 protected:
  behavior_type make_behavior() override {
    return {[this](const std::string& envelope) {
              receive(envelope, owe());
              return caf::delegated<std::string>{};
            },
            [this](Callback& callback) { callback.run(*this); }};
  }

 private:
  void receive(const std::string& bytes, std::uint64_t promise_id) {
    const auto passed_on = attempt([&] {
      const auto envelope = decode<Envelope>(bytes);
      if (envelope.protocol != protocol_version) {
        throw Failure{ErrorCode::unavailable,
                      fmt::format("node {} speaks protocol version {}, not {}; use one version of "
                                  "serenebot throughout",
                                  node().self.name, protocol_version, envelope.protocol)};
      }
      unpack(envelope, [&](auto request) { in_background(relay(std::move(request), promise_id)); });
      return Nothing{};
    });
    if (!passed_on) settle(promise_id, caf::make_message(encode(passed_on)));
  }

  Task<> relay(Message auto request, std::uint64_t promise_id) {
    settle(promise_id, caf::make_message(encode(co_await ask(std::move(request)))));
  }

  // Only the command line and the shell send these.
  Task<> relay(RunCommand request, std::uint64_t promise_id) {
    const auto reply = co_await ask(request);
    log_shell_change(request.command, reply);
    settle(promise_id, caf::make_message(encode(reply)));
  }
};

}  // namespace

RpcServerActor spawn_rpc_server(const Spawner& spawner) {
  return spawner.spawn<RpcServer>();
}

}  // namespace serene
