#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/runtime/actor.hpp"

namespace serene {

// What a handler needs to run one command: its actor, its shards and the way to reply.
struct BasicCall {
  Actor& self;
  std::vector<Shard> shards;     // the executor's share
  Respond<std::string> respond;  // takes an encoded Reply

  Context& node() const { return self.node(); }

  // Makes a Failure that the step throws the reply.
  void guarded(const std::function<void()>& step) const;
};

template <class C>
struct Call : BasicCall {
  C request;

  void reply(const ReplyTo<C>& whole) const { respond(encode(whole)); }
  void answer(typename C::Row row) const { reply({.rows = {std::move(row)}}); }

  // Goes on with another actor's answer, or makes its error the reply.
  template <class T>
  Then<T> then(std::function<void(const Call&, T)> next) const {
    return [call = *this, next = std::move(next)](Result<T> result) {
      if (!result) return call.respond(fail(result.error()));
      call.guarded([&] { next(call, std::move(*result)); });
    };
  }
};

struct CommandHandler {
  using Step = std::function<void(const BasicCall&, std::string_view request)>;

  std::string_view name;
  Step route;  // checks the command, sends it to the nodes concerned, and merges their parts
  Step serve;  // does one node's part
};

using CommandHandlers = std::vector<CommandHandler>;

// Either step may be null.
template <class C>
CommandHandler handler(void (*route)(const Call<C>&), void (*serve)(const Call<C>&)) {
  const auto decoding = [](auto step) -> CommandHandler::Step {
    if (step == nullptr) return {};
    return [step](const BasicCall& call, std::string_view request) {
      step({call, decode<C>(request)});
    };
  };
  return {C::command, decoding(route), decoding(serve)};
}

CommandHandlers feed_commands();
CommandHandlers image_commands();
CommandHandlers host_commands();
CommandHandlers event_commands();
CommandHandlers stats_commands();
CommandHandlers node_commands();
CommandHandlers websub_commands();
CommandHandlers address_commands();
CommandHandlers subscription_commands();
CommandHandlers list_commands();
CommandHandlers reload_commands();
CommandHandlers token_commands();
CommandHandlers evidence_commands();

// Runs one of the steps of the command's handler. A command that lacks it is refused.
void run_step(CommandHandler::Step CommandHandler::* step, const Command& command,
              const BasicCall& call);

// How many rows a page has at most, for a request's `limit`.
std::size_t page_size(std::size_t limit);

// Cursors are opaque, and safe in a URL. Reading a foreign one throws Failure.
std::string to_cursor(std::string_view bytes);
std::string from_cursor(const std::string& cursor);

}  // namespace serene
