#pragma once

#include "messages/command.hpp"
#include "messages/commands/declaration.hpp"

// Commands as people type them and replies as programs read them, for tests in virtual time.
namespace serene {

struct TextCommand {
  std::string name;
  Arguments arguments;
  std::vector<std::string> urls;  // of an import
};

struct TextReply {
  std::vector<std::string> rows;  // each a JSON object
  std::optional<Error> error;
  std::vector<std::string> warnings;
  std::string cursor;
};

using SendCommand = std::function<void(Command, std::function<void(Result<std::string>)>)>;

// Checks and converts the command as a client does, and sends it unless that fails.
void run_text_command(const TextCommand& command, const SendCommand& send,
                      const std::function<void(TextReply)>& then);

}  // namespace serene
