#include <fmt/core.h>

#include "actors/node/spawn.hpp"

namespace serene {
namespace {

using DoorInterface = DoorActor::extend<Signature<Task>>;

// Unpacks what other processes send, asks the actor concerned, and packs its answer.
class Door : public BasicActor<DoorInterface> {
 public:
  Door(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : BasicActor{config, context, Kind::door} {
    // By default CAF lets a stray message end its sender, and a stray error its receiver.
    set_default_handler(caf::drop);
    set_error_handler([](caf::error&) {});
  }

 protected:
  behavior_type make_behavior() override {
    return {[this](const std::string& parcel) {
              receive(parcel, owe());
              return caf::delegated<std::string>{};
            },
            [this](Task& task) { task.run(*this); }};
  }

 private:
  void receive(const std::string& bytes, std::uint64_t ticket) {
    const auto answer = [this, ticket](const auto& result) {
      settle(ticket, caf::make_message(encode(result)));
    };
    const auto passed_on = attempt([&] {
      const auto parcel = decode<Parcel>(bytes);
      if (parcel.protocol != protocol_version) {
        throw Failure{ErrorCode::unavailable,
                      fmt::format("node {} speaks protocol version {}, not {}", node().self.name,
                                  protocol_version, parcel.protocol)};
      }
      unpack(parcel, [&](auto request) { ask(std::move(request), answer); });
      return Nothing{};
    });
    if (!passed_on) answer(passed_on);
  }
};

}  // namespace

DoorActor spawn_door(const Nursery& nursery) {
  return nursery.spawn<Door>();
}

}  // namespace serene
