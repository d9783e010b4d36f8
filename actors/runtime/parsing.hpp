#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

// Gets one part of a document, and the function that asks for the next. That is null after the last
// part and after an error, and dropping it abandons the document.
template <class T>
using OnPart = std::function<void(Result<T> part, std::function<void()> read_on)>;

template <class T>
PartReceiver receiver_for(Actor& self, OnPart<T> on_part) {
  return self.resuming<ParsedPart>([&self, on_part = std::move(on_part)](Result<ParsedPart> part) {
    if (!part) return on_part(fail(part.error()), {});
    // A parser may have been subverted, so what it sends is checked as any other message is.
    auto decoded = attempt([&] { return decode<Result<T>>(std::exchange(part->bytes, {})); });
    if (!decoded) return on_part(fail(ErrorCode::unreadable, "its parser's answer is damaged"), {});
    std::function<void()> read_on;
    if (part->ask_for_next) {
      read_on = [&self, on_part, ask = std::move(part->ask_for_next)] {
        ask(receiver_for<T>(self, on_part));
      };
    }
    on_part(std::move(*decoded), std::move(read_on));
  });
}

// Has the node's parser read a response, whose body it takes. `on_part` runs in the actor's turn.
template <class T>
void parse(Actor& self, ParseJob job, HttpResponse& response, OnPart<T> on_part) {
  job.content_type = response.header("Content-Type");
  job.embed_hosts = self.node().settings().embed_hosts;
  // The body counts against the node's budget for as long as anything waits for its parts.
  OnPart<T> counted = [share = response.budget_share, status = response.status,
                       on_part = std::move(on_part)](auto part, auto read_on) {
    if (!part && !is_our_fault(part.error().code)) part.error().http_status = status;
    on_part(std::move(part), std::move(read_on));
  };
  self.node().environment.parser.parse(std::move(job), std::move(response.body),
                                       receiver_for<T>(self, std::move(counted)));
}

}  // namespace serene
