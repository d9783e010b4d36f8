#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "actors/runtime/actor.hpp"
#include "messages/json.hpp"

namespace serene {

// A command in the hands of the control actor, or one node's part of it in those of the clerk.
struct Call {
  Actor& self;
  Command command;
  std::vector<Shard> shards;  // the clerk's share
  Respond<Reply> respond;

  Context& node() const { return self.node(); }
  void answer(const Json& row) const { respond(Reply{{dump(row)}}); }

  // These throw Failure for a bad argument, which the actor turns into the reply.
  Url url() const;
  std::string host(const std::string& argument = "host") const;
  std::size_t limit() const;

  // Goes on with an answer, or makes its error the reply.
  template <class T>
  Then<T> then(std::function<void(const Call&, T)> next) const {
    return [call = *this, next = std::move(next)](Result<T> result) {
      if (!result) return call.respond(fail(result.error()));
      call.run([&](const Call&) { next(call, std::move(*result)); });
    };
  }

  // Makes a Failure that the step throws the reply.
  void run(const std::function<void(const Call&)>& step) const;
};

using Handler = std::function<void(const Call&)>;

struct CommandHandler {
  std::string_view name;
  Handler route;  // checks it and sends it to the nodes concerned
  Handler serve;  // does one node's part
};

using CommandHandlers = std::vector<CommandHandler>;

CommandHandlers feed_commands();
CommandHandlers image_commands();
CommandHandlers host_commands();
CommandHandlers event_commands();
CommandHandlers stats_commands();
CommandHandlers node_commands();

// Throws Failure if no command of that name has this half.
const Handler& handler_for(std::string_view name, Handler CommandHandler::* half);

// Cursors are opaque, and safe in a URL. Reading a foreign one throws Failure.
std::string to_cursor(std::string_view bytes);
std::string from_cursor(const std::string& cursor);

}  // namespace serene
