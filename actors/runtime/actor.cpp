#include "actors/runtime/actor.hpp"

#include <spdlog/spdlog.h>
#include "util/text.hpp"

namespace serene {

Actor::Actor(caf::scheduled_actor& self, std::shared_ptr<Context> node, Kind kind,
             std::string subject)
    : self_{self}, node_{std::move(node)}, kind_{kind} {
  live_.name = std::move(subject);
  live_.kill = [address = self.address()] { caf::anon_send_exit(address, caf::exit_reason::kill); };
  node_->actor_stats.enter(kind_, live_);
  self.set_exception_handler([this](caf::scheduled_actor*, const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      // A write to a shard that has just moved away ends the actor, whose job the new owner has.
      const auto* failure = dynamic_cast<const Failure*>(&error);
      const bool moved = failure != nullptr && failure->error().code == ErrorCode::out_of_reach;
      spdlog::log(moved ? spdlog::level::debug : spdlog::level::err,
                  "actor_failed kind={} name={} error={}", name_of(kind_), in_quotes(live_.name),
                  in_quotes(error.what()));
    }
    return caf::make_error(caf::sec::runtime_error);
  });
}

void Actor::after(Duration delay, std::function<void()> then) {
  // CAF counts nanoseconds, which overflow within three centuries.
  delay = std::clamp<Duration>(delay, 0ms, 3650 * one_day);
  self_.clock().schedule_message(
      self_.clock().now() + delay, self_.ctrl(),
      caf::make_mailbox_element(nullptr, caf::make_message_id(), {},
                                Callback{[then = std::move(then)](Actor&) { then(); }}));
}

Future<Nothing> Actor::sleep(Duration delay) {
  const Promise<Nothing> slept{*this};
  after(delay, [slept] { slept.set({}); });
  return slept.future();
}

Future<Result<Nothing>> Actor::synced() {
  return wait_for<Result<Nothing>>(
      [&](auto done) { node_->environment.disk.sync(std::move(done)); });
}

void Actor::post(const caf::strong_actor_ptr& actor, Callback callback) {
  actor->get()->eq_impl(caf::make_message_id(), nullptr, nullptr, std::move(callback));
}

Error Actor::unanswered() {
  return {ErrorCode::out_of_reach, "an actor stopped before it could answer; try again"};
}

void Actor::send_request(const caf::strong_actor_ptr& receiver, caf::message request,
                         OnAnswer then) {
  const auto id = self_.new_request_id(caf::message_priority::normal);
  awaited_.emplace(id.request_id().integer_value(),
                   std::pair{receiver ? receiver->id() : 0, std::move(then)});
  if (receiver) {
    receiver->enqueue(self_.ctrl(), id, std::move(request), self_.context());
  } else {
    self_.eq_impl(id.response_id(), nullptr, self_.context(),
                  caf::make_error(caf::sec::request_receiver_down));
  }
}

bool Actor::awaits_answer_from(caf::actor_id receiver) const {
  return std::ranges::any_of(awaited_,
                             [&](const auto& each) { return each.second.first == receiver; });
}

std::uint64_t Actor::owe() {
  owed_.emplace(++last_promise_id_, self_.make_response_promise());
  return last_promise_id_;
}

void Actor::settle(std::uint64_t promise_id, caf::message answer) {
  if (auto owed = owed_.extract(promise_id)) owed.mapped().deliver(std::move(answer));
}

Actor::Handled Actor::take_turn(caf::mailbox_element& message,
                                const std::function<Handled()>& dispatch) {
  --live_.mailbox;
  if (node_->halted()) self_.quit(caf::exit_reason::kill);
  const auto began = std::chrono::steady_clock::now();
  auto handled = Handled::consumed;
  const auto id = message.mid.request_id().integer_value();
  if (auto then =
          message.mid.is_response() ? awaited_.extract(id) : decltype(awaited_)::node_type{};
      !then) {
    handled = dispatch();
  } else if (!node_->halted()) {
    then.mapped().second(message.content());
  }
  if (!node_->halted()) resume_ready();
  if (after_turn) after_turn(*this, kind_);
  auto& totals = node_->actor_stats.totals(kind_);
  ++totals.messages;
  totals.handling_nanoseconds += (std::chrono::steady_clock::now() - began).count();
  return handled;
}

void Actor::end() {
  if (std::exchange(ended_, true)) return;
  failed_ = static_cast<bool>(self_.fail_state());
  stop();
  destroy_all();
  awaited_.clear();
  for (auto& [promise_id, owed] : std::exchange(owed_, {})) {
    owed.deliver(caf::make_error(caf::sec::request_receiver_down));
  }
  node_->actor_stats.leave(kind_, live_);
}

void Alarm::set(Time time) {
  if (time >= pending_) return;
  pending_ = time;
  owner_.after(time - owner_.now(), [this, time] {
    if (pending_ != time) return;
    pending_ = end_of_time;
    ring_();
  });
}

}  // namespace serene
