#pragma once

#include "actors/feed/entry_writer.hpp"
#include "actors/feed/poll.hpp"
#include "actors/runtime/actor.hpp"
#include "actors/runtime/lock.hpp"

namespace serene {

// Takes one feed's responses through the parser and into the store. Documents are taken one at a
// time, because each is compared with what the one before has left.
class PollRecorder {
 public:
  PollRecorder(Actor& feed, Url url) : self_{feed}, url_{std::move(url)} {}

  // Records a poll, whether it succeeded or failed. Fails only with a fault of the node's own.
  Task<Result<Nothing>> record_poll(Outcome&& outcome);

  // Subscribes the feed once the document is known to be one, and otherwise gives the error. A feed
  // that is subscribed already needs no `subscription`, and is recorded as a poll is.
  Task<Result<Nothing>> record_first_add(Outcome outcome, std::optional<Subscription> subscription);

  // Until the documents that are here have been recorded.
  Task<> idle() { co_await recording_.acquire(); }

  // The feed was unsubscribed, so no more is written of the responses that are here.
  void discard_all() { ++unsubscriptions_; }

 private:
  struct Response {
    Outcome outcome;
    bool first_add = false;
    std::optional<Subscription> subscription;  // until it has been added
    EntryWriter entries;
    std::uint64_t unsubscriptions = 0;  // when it arrived
    std::uint32_t polls_before = 0;     // of the feed, when its document began to be read
  };

  Task<Result<Nothing>> record(Response response);
  Result<std::optional<ParseJob>> plan_reading(Response& response) const;
  Task<Result<Nothing>> read_document(Response& response, ParseJob job);
  Result<Nothing> store(Response& response, FeedPart part, std::uint64_t body_hash);
  Result<Nothing> fail_with(const Response& response, const Error& error);
  Result<Nothing> finish(const Response& response, const Reading& reading, Change change);

  Actor& self_;
  Url url_;
  Lock recording_{self_};
  std::uint64_t unsubscriptions_ = 0;
};

}  // namespace serene
