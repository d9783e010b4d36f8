#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "actors/feed/poll.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// Takes one feed's responses through the parser and into the store. Documents are taken one at a
// time, because each is compared with what the one before has left.
class PollRecorder {
 public:
  // Runs once the document is known to be a feed, and before anything of it is written.
  using Prepare = std::function<void(Then<Nothing>)>;

  PollRecorder(Actor& feed, Url url) : self_{feed}, url_{std::move(url)} {}

  // Records a poll, whether it succeeded or failed. Fails only with a fault of the node's own.
  void record_poll(Outcome outcome, Then<Nothing> then);
  // Records a first add only if it succeeds, and otherwise gives its error. That of a feed which
  // is subscribed already has no `subscribe`, and is recorded as a poll is.
  void record_first_add(Outcome outcome, Prepare subscribe, Then<Nothing> then);

  // Runs the step at once, or after the documents that are being recorded.
  void when_idle(std::function<void()> step);
  // The feed was unsubscribed, so no more is written of the responses that are here.
  void discard_all() { ++unsubscriptions_; }

 private:
  struct Response;

  void enqueue(Response response);
  void begin(const std::shared_ptr<Response>& response);
  void take(const std::shared_ptr<Response>& response, Result<FeedPart> part,
            const std::function<void()>& read_on);
  void store(Response& response, FeedPart part, const std::function<void()>& read_on);
  void fail_with(Response& response, const Error& error);
  void record(Response& response, const Reading& reading, Change change);
  void finish(Response& response, Result<Nothing> result);

  Actor& self_;
  Url url_;
  bool busy_ = false;
  std::deque<std::function<void()>> waiting_;
  std::uint64_t unsubscriptions_ = 0;
};

}  // namespace serene
