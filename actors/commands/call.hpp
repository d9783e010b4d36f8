#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/runtime/actor.hpp"

namespace serene {

// What a handler needs to run one command. The Failure that a handler throws is its reply.
struct BasicCall {
  Actor& self;
  std::vector<Shard> shards;  // the executor's share

  Context& node() const { return self.node(); }

  // Asks one of this node's actors, and throws its error.
  template <Message T>
  Task<typename T::Answer> ask(T message) const {
    co_return value_or_throw(co_await self.ask(std::move(message)));
  }
};

template <class C>
struct Call : BasicCall {
  C request;

  static ReplyTo<C> reply_with(typename C::Row row) { return {.rows = {std::move(row)}}; }
};

// A Reply as it goes between nodes.
using EncodedReply = std::string;

struct CommandHandler {
  using Step = std::function<Task<EncodedReply>(const BasicCall&, std::string_view request)>;

  std::string_view name;
  Step route;  // checks the command, sends it to the nodes concerned, and merges their parts
  Step serve;  // does one node's part
};

using CommandHandlers = std::vector<CommandHandler>;

template <class C, class Gives>
Task<EncodedReply> run_decoded(Gives (*step)(const Call<C>&), Call<C> call) {
  if constexpr (std::is_same_v<Gives, Task<EncodedReply>>) {
    co_return co_await step(call);
  } else if constexpr (std::is_same_v<Gives, Task<ReplyTo<C>>>) {
    co_return encode(co_await step(call));
  } else {
    co_return encode<ReplyTo<C>>(step(call));
  }
}

// Each step takes a Call<C>, which outlasts it, and gives the ReplyTo<C>, a Task of that, or a Task
// of another node's EncodedReply. Either may be null.
template <class C>
CommandHandler handler(auto route, auto serve) {
  const auto decoding = [](auto step) -> CommandHandler::Step {
    if constexpr (std::is_null_pointer_v<decltype(step)>) {
      return {};
    } else {
      return [step](const BasicCall& call, std::string_view request) {
        return run_decoded<C>(step, {call, decode<C>(request)});
      };
    }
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
CommandHandlers settings_commands();
CommandHandlers token_commands();
CommandHandlers evidence_commands();
CommandHandlers mirror_commands();

// Runs one of the steps of the command's handler. A command that lacks it is refused.
Task<Result<EncodedReply>> run_step(CommandHandler::Step CommandHandler::* step, Command command,
                                    BasicCall call);

// How many rows a page has at most, for a request's `limit`.
std::size_t page_size(std::size_t limit);

// Cursors are opaque, and safe in a URL. Reading a foreign one throws Failure.
std::string to_cursor(std::string_view bytes);
std::string from_cursor(const std::string& cursor);

}  // namespace serene
