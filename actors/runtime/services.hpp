#pragma once

#include <mutex>
#include <tuple>

#include "messages/interfaces.hpp"

namespace serene {

template <class Handle, class T>
concept Accepts = caf::detail::tl_contains<typename Handle::signatures, Signature<T>>::value;

// The handles of a node's services, which are the actors that it has one of. A handle changes when
// its actor is restarted.
class Services {
 public:
  using Handles =
      std::tuple<RegistryActor, SchedulerActor, RobotsActor, SignerActor, CommandRouterActor,
                 CommandExecutorActor, PeersActor, ClusterActor, ReplicatorActor, StandbyActor,
                 JanitorActor, SubscriptionsActor, LeaseActor, CarrierActor, ServersActor>;

  template <class Handle>
  Handle get() const {
    const std::scoped_lock lock{mutex_};
    return std::get<Handle>(handles_);
  }

  // The first service that accepts the message.
  template <Message T, std::size_t index = 0>
  auto serving() const {
    using Handle = std::tuple_element_t<index, Handles>;
    if constexpr (Accepts<Handle, T>) {
      return get<Handle>();
    } else {
      return serving<T, index + 1>();
    }
  }

  template <class Handle>
  void set(Handle handle) {
    const std::scoped_lock lock{mutex_};
    std::get<Handle>(handles_).swap(handle);
  }

  void clear() {
    Handles dropped;
    const std::scoped_lock lock{mutex_};
    std::swap(handles_, dropped);
  }

 private:
  mutable std::mutex mutex_;
  Handles handles_;
};

}  // namespace serene
