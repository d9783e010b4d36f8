#pragma once

#include <caf/actor_system.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "actors/runtime/context.hpp"
#include "messages/envelope.hpp"

namespace serene {

template <class T>
using Then = std::function<void(Result<T>)>;

// Answers one request. Only the actor that received the request may call it.
template <class T>
using Respond = std::function<void(Result<T>)>;

// What every actor can do. Each callback runs in the actor's own turn, and never after it ends.
class Actor {
 public:
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  Context& node() const { return *node_; }
  const std::shared_ptr<Context>& shared_node() const { return node_; }
  Time now() const { return node_->now(); }
  // The URL or host name that this actor handles; empty for a service.
  const std::string& subject() const { return live_.name; }

  // The answer always comes: if the receiver fails first, it is an error.
  template <class Handle, Message T>
    requires Accepts<Handle, T>
  void ask(const Handle& receiver, T request, Then<typename T::Answer> then) {
    using Answer = Result<typename T::Answer>;
    send_request(
        caf::actor_cast<caf::strong_actor_ptr>(receiver), caf::make_message(std::move(request)),
        [then = std::move(then)](caf::type_erased_tuple& answer) {
          then(answer.match_elements<Answer>() ? std::move(answer.get_mutable_as<Answer>(0))
                                               : fail(unanswered()));
        });
  }

  // Asks whichever of this node's services takes the request.
  template <Message T>
  void ask(T request, Then<typename T::Answer> then) {
    ask(node_->services.serving<T>(), std::move(request), std::move(then));
  }

  // The same on any node. `timeout` bounds the wait for another node.
  template <Message T>
  void ask_node(const std::string& name, T request, Duration timeout,
                Then<typename T::Answer> then) {
    if (name == node_->self.name) return ask(std::move(request), std::move(then));
    ask(CallPeer{name, pack(request), timeout}, [then = std::move(then)](const auto& bytes) {
      then(bytes ? decode<Result<typename T::Answer>>(*bytes) : fail(bytes.error()));
    });
  }

  void after(Duration delay, std::function<void()> then);

  // A callback that any thread may call once, to have `then` run here.
  template <class T>
  Then<T> resuming(Then<T> then) {
    return [self = caf::strong_actor_ptr{self_.ctrl()}, then = std::move(then)](Result<T> result) {
      post(self, {[then, result = std::move(result)](Actor&) mutable { then(std::move(result)); }});
    };
  }

  // Calls back once all that the node has written is synced.
  void when_synced(Then<Nothing> then) { node_->environment.disk.sync(resuming(std::move(then))); }

  static void post(const caf::strong_actor_ptr& actor, Task task);

  // Called first on each of a node's services, once the other services can be reached.
  virtual void start() {}

  // True, to any thread, from just before a failed actor's requests are answered with errors.
  bool failed() const { return failed_; }

 protected:
  Actor(caf::scheduled_actor& self, std::shared_ptr<Context> node, Kind kind, std::string subject);
  virtual ~Actor() = default;

  // Called as the actor ends, for whatever reason.
  virtual void stop() {}

  ActorStats::Live& live() { return live_; }

  // Makes the request being handled one that this actor owes an answer to.
  template <class T>
  Respond<T> promise() {
    return [this, promise_id = owe()](Result<T> answer) {
      settle(promise_id, caf::make_message(std::move(answer)));
    };
  }

  std::uint64_t owe();
  void settle(std::uint64_t promise_id, caf::message answer);

  // BasicActor calls these from CAF's own hooks, for each message and at the end.
  using Handled = caf::invoke_message_result;
  Handled take_turn(caf::mailbox_element& message, const std::function<Handled()>& dispatch);
  void end();

 private:
  using OnAnswer = std::function<void(caf::type_erased_tuple&)>;

  static Error unanswered();
  void send_request(const caf::strong_actor_ptr& receiver, caf::message request, OnAnswer then);

  caf::scheduled_actor& self_;
  std::shared_ptr<Context> node_;
  Kind kind_;
  ActorStats::Live live_;
  // CAF's own table of awaited answers is a list, too slow for thousands at once.
  std::map<std::uint64_t, OnAnswer> awaited_;
  // CAF 0.17 leaves the asker waiting for ever if the actor that owes the answer fails.
  std::map<std::uint64_t, caf::response_promise> owed_;
  std::uint64_t last_promise_id_ = 0;
  std::atomic<bool> failed_ = false;
  bool ended_ = false;
};

// Keeps one wake-up pending, at the earliest time asked for.
class Alarm {
 public:
  Alarm(Actor& owner, std::function<void()> ring) : owner_{owner}, ring_{std::move(ring)} {}

  void set(Time time);

 private:
  Actor& owner_;
  std::function<void()> ring_;
  Time pending_ = end_of_time;
};

// A CAF actor that is also an Actor.
template <class Interface>
class BasicActor : public Interface::base, public Actor {
 public:
  using Handle = Interface;
  using Actor::node;
  using Actor::now;
  using Interface::base::enqueue;

  BasicActor(caf::actor_config& config, std::shared_ptr<Context> context, Kind kind,
             std::string name = {})
      : Interface::base{config}, Actor{*this, std::move(context), kind, std::move(name)} {}

  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* unit) override {
    ++live().mailbox;
    Interface::base::enqueue(std::move(message), unit);
  }

  Handled consume(caf::mailbox_element& message) override {
    return take_turn(message, [&] { return Interface::base::consume(message); });
  }

  void on_exit() override { end(); }
};

// Builds the behaviour for an interface from Derived's overloads of `on`: `on(Request, Respond)`
// for each request, and `on(Message)` for each message without an answer.
template <class Derived, class Interface>
class TypedActor : public BasicActor<Interface> {
 public:
  using BasicActor<Interface>::BasicActor;

 protected:
  typename Interface::behavior_type make_behavior() override {
    return behaviour(typename Interface::signatures{});
  }

 private:
  template <class... Messages, class... Outputs>
  typename Interface::behavior_type behaviour(
      caf::detail::type_list<
          caf::typed_mpi<caf::detail::type_list<Messages>, Outputs>...> /*all*/) {
    return {handler<Messages>()...};
  }

  template <Message T>
  auto handler() {
    using Answer = typename T::Answer;
    return [this](T& message) {
      if constexpr (std::is_same_v<T, Task>) {
        message.run(*this);
      } else if constexpr (std::is_void_v<Answer>) {
        static_cast<Derived*>(this)->on(std::move(message));
      } else {
        static_cast<Derived*>(this)->on(std::move(message), this->template promise<Answer>());
        return caf::delegated<Result<Answer>>{};
      }
    };
  }
};

// The Actor behind a handle to one that runs in this process.
template <class Handle>
Actor& actor_behind(const Handle& handle) {
  return dynamic_cast<Actor&>(*caf::actor_cast<caf::abstract_actor*>(handle));
}

// Starts actors for one node. Each folder's spawn.hpp takes one, and keeps its classes private.
struct Spawner {
  caf::actor_system& system;
  std::shared_ptr<Context> node;
  // For an actor that must not wait its turn behind a thousand feeds being parsed.
  bool own_thread = false;

  template <class T, class... Arguments>
  typename T::Handle spawn(const Arguments&... arguments) const {
    // In virtual time there is only one thread.
    if (own_thread && system.scheduler().detaches_utility_actors()) {
      return system.spawn<T, caf::detached + caf::hidden>(node, arguments...);
    }
    return system.spawn<T, caf::lazy_init + caf::hidden>(node, arguments...);
  }
};

}  // namespace serene
