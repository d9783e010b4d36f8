#pragma once

#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "actors/runtime/context.hpp"
#include "actors/runtime/coroutines.hpp"
#include "messages/envelope.hpp"

namespace serene {

// What every actor can do. Its coroutines and callbacks run in its own turns, and never after it
// ends. Other messages are handled during each wait.
class Actor : public Coroutines {
 public:
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  Context& node() const { return *node_; }
  const std::shared_ptr<Context>& shared_node() const { return node_; }
  Time now() const { return node_->now(); }
  // The URL or host name that this actor handles; empty for a service.
  const std::string& subject() const { return live_.name; }

  // Sends the request at once. The answer always comes: if the receiver fails first, it is an
  // error. `on_answer` is called as it comes.
  template <class Handle, Message T>
    requires Accepts<Handle, T>
  Future<AnswerTo<T>> ask(const Handle& receiver, T request, std::function<void()> on_answer = {}) {
    const Promise<AnswerTo<T>> promise{*this};
    send_request(caf::actor_cast<caf::strong_actor_ptr>(receiver),
                 caf::make_message(std::move(request)),
                 [promise, on_answer = std::move(on_answer)](caf::type_erased_tuple& answer) {
                   if (on_answer) on_answer();
                   promise.set(answer.match_elements<AnswerTo<T>>()
                                   ? std::move(answer.get_mutable_as<AnswerTo<T>>(0))
                                   : fail(unanswered()));
                 });
    return promise.future();
  }

  // Asks whichever of this node's services takes the request.
  template <class Given, Message T = std::remove_cvref_t<Given>>
  Future<AnswerTo<T>> ask(Given&& request) {
    return ask(node_->services.serving<T>(), T{std::forward<Given>(request)});
  }

  // The same on any node. `timeout` bounds the wait for another node.
  template <Message T>
  Task<AnswerTo<T>> ask_node(const std::string& name, T request, Duration timeout) {
    if (name == node_->self.name) co_return co_await ask(std::move(request));
    // The request may be large, so it is not kept during the wait.
    auto answer = ask(CallPeer{name, pack(std::exchange(request, {})), timeout});
    const auto bytes = co_await answer;
    co_return bytes ? decode<AnswerTo<T>>(*bytes) : fail(bytes.error());
  }

  // For a handler that returns a Future, and has its answer at once.
  template <class T>
  Future<T> at_once(T value) {
    const Promise<T> promise{*this};
    promise.set(std::move(value));
    return promise.future();
  }

  Future<Nothing> sleep(Duration delay);

  // Until all that the node has written is on disk.
  Future<Result<Nothing>> synced();

  // Waits for something outside the actors. `start` gets a callback that any thread may call.
  template <class T>
  Future<T> wait_for(const auto& start) {
    const Promise<T> promise{*this};
    start(setter_of(promise));
    return promise.future();
  }

  template <class T>
  std::function<void(T)> setter_of(const Promise<T>& promise) {
    return [self = caf::strong_actor_ptr{self_.ctrl()}, promise](T value) {
      post(self, {[promise, value = std::move(value)](Actor&) mutable {
             promise.set(std::move(value));
           }});
    };
  }

  // A timer, for a state machine or a deadline.
  void after(Duration delay, std::function<void()> then);

  static void post(const caf::strong_actor_ptr& actor, Callback callback);

  // Called first on each of a node's services, once the other services can be reached.
  virtual void start() {}

  // True, to any thread, from just before a failed actor's requests are answered with errors.
  bool failed() const { return failed_; }

  // Tests set this. It is called after each turn, and ends the actor by throwing.
  static inline std::function<void(Actor&, Kind)> after_turn;
  bool awaits_answer_from(caf::actor_id receiver) const;

 protected:
  Actor(caf::scheduled_actor& self, std::shared_ptr<Context> node, Kind kind, std::string subject);
  virtual ~Actor() = default;

  // Called as the actor ends, for whatever reason.
  virtual void stop() {}

  ActorStats::Live& live() { return live_; }

  // Makes the request being handled one that this actor owes an answer to.
  std::uint64_t owe();
  void settle(std::uint64_t promise_id, caf::message answer);

  Task<> settle_with(std::uint64_t promise_id, Awaitable auto answer) {
    settle(promise_id, caf::make_message(co_await answer));
  }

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
  std::map<std::uint64_t, std::pair<caf::actor_id, OnAnswer>> awaited_;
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

// Builds the behaviour for an interface from Derived's overloads of `on`. Each returns the Result
// that answers its message, or a Task or Future of that.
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
    return [this](T& message) {
      auto& self = *static_cast<Derived*>(this);
      if constexpr (std::is_same_v<T, Callback>) {
        message.run(self);
      } else if constexpr (std::is_void_v<typename T::Answer>) {
        self.on(std::move(message));
      } else {
        const auto promise_id = this->owe();
        if constexpr (Awaitable<decltype(self.on(std::move(message)))>) {
          static_assert(
              std::is_same_v<Awaited<decltype(self.on(std::move(message)))>, AnswerTo<T>>);
          this->in_background(this->settle_with(promise_id, self.on(std::move(message))));
        } else {
          this->settle(promise_id, caf::make_message(AnswerTo<T>{self.on(std::move(message))}));
        }
        return caf::delegated<AnswerTo<T>>{};
      }
    };
  }
};

// The Actor behind a handle to one that runs in this process.
template <class Handle>
Actor& actor_behind(const Handle& handle) {
  return dynamic_cast<Actor&>(*caf::actor_cast<caf::abstract_actor*>(handle));
}

}  // namespace serene
