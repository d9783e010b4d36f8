#include "tests/simulation/connection.hpp"

#include <caf/actor_proxy.hpp>
#include <caf/actor_system.hpp>
#include <caf/make_actor.hpp>

namespace serene::simulation {
namespace {

// Stands for an actor in another process, as CAF's own proxies do.
class Proxy final : public caf::actor_proxy {
 public:
  using Forward = std::function<void(caf::mailbox_element&)>;
  using actor_proxy::enqueue;

  Proxy(caf::actor_config& config, Forward forward)
      : actor_proxy{config}, forward_{std::move(forward)} {}

  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* /*unit*/) override {
    forward_(*message);
  }

  void kill_proxy(caf::execution_unit* unit, caf::error reason) override {
    cleanup(std::move(reason), unit);
  }

 private:
  Forward forward_;
};

caf::strong_actor_ptr make_proxy(caf::actor_system& system, Proxy::Forward forward) {
  caf::actor_config config;
  return caf::make_actor<Proxy, caf::strong_actor_ptr>(system.next_actor_id(), system.node(),
                                                       &system, config, std::move(forward));
}

Action delivery(caf::mailbox_element& message, const caf::strong_actor_ptr& from,
                const caf::strong_actor_ptr& to) {
  return [from, to, id = message.mid, content = message.move_content_to_message()]() mutable {
    to->enqueue(from, id, std::move(content), nullptr);
  };
}

}  // namespace

Connection::Connection(Process& caller, Process& callee, const RpcServerActor& rpc_server,
                       Duration longest_silence)
    : caller_{caller},
      callee_{callee},
      longest_silence_{longest_silence},
      rpc_server_{caf::actor_cast<caf::strong_actor_ptr>(rpc_server)} {
  auto& system = caller.world().time.system();
  near_end_ = make_proxy(system, [this](caf::mailbox_element& request) {
    if (!near_end_ || !caller_.alive()) return;
    asker_ = request.sender;
    carry(callee_, delivery(request, far_end_, rpc_server_));
  });
  far_end_ = make_proxy(system, [this](caf::mailbox_element& answer) {
    if (near_end_ && callee_.alive()) carry(caller_, delivery(answer, near_end_, asker_));
  });
}

RpcServerActor Connection::rpc_server() const {
  return caf::actor_cast<RpcServerActor>(near_end_);
}

void Connection::carry(Process& receiver, Action deliver) {
  auto& world = receiver.world();
  last_arrival_ = std::max(last_arrival_, world.now() + world.dice.between(1ms, 5ms));
  world.time.at(last_arrival_, [this, &receiver, deliver = std::move(deliver)]() mutable {
    if (!near_end_) return;
    if (!cut_) return receiver.run(std::move(deliver));
    held_.emplace_back(&receiver, std::move(deliver));
  });
}

void Connection::review(bool cut) {
  if (!near_end_) return;
  cut_ = cut;
  if (!cut) {
    for (auto& [receiver, deliver] : std::exchange(held_, {})) receiver->run(std::move(deliver));
  }
  auto& world = caller_.world();
  if (!cut && caller_.running() && callee_.running()) {
    silent_since_.reset();
  } else if (!silent_since_) {
    silent_since_ = world.now();
    world.after(longest_silence_, [this, since = world.now()] {
      if (silent_since_ == since) end();
    });
  }
}

void Connection::end() {
  if (!near_end_) return;
  held_.clear();
  asker_ = rpc_server_ = far_end_ = nullptr;
  caller_.run([proxy = std::exchange(near_end_, nullptr)] {
    dynamic_cast<Proxy&>(*proxy->get())
        .kill_proxy(nullptr, caf::exit_reason::remote_link_unreachable);
  });
}

}  // namespace serene::simulation
