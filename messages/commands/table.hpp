#pragma once

#include "messages/command.hpp"
#include "messages/commands/declaration.hpp"
#include "messages/json.hpp"

namespace serene {

class Schemas;

// A command's declaration, with the conversions that its types call for. It lets the command line
// and the HTTP API handle any command without knowing those types.
struct CommandSpec : Declaration {
  std::string_view name;
  // These two are null for a command that the client carries out itself.
  Command (*command_for)(const Arguments& arguments) = nullptr;
  Reply<Json> (*reply_in)(std::string_view encoded) = nullptr;
  Json (*row_schema)(Schemas& schemas) = nullptr;

  template <class C>
  bool is() const {
    return name == C::command;
  }
};

// The commands that people can give to a running cluster, in the order of help.
const std::vector<CommandSpec>& control_commands();

// Throws Failure (usage) if there is none.
const CommandSpec& control_command(std::string_view name);

// A JSON value as the argument for a parameter, yet to be checked. Null counts as none, unless it
// clears a setting. Throws Failure (usage) if it is of the wrong type.
std::optional<std::string> argument_in(const Parameter& parameter, const Json& value);

// The arguments must have been checked. Throws Failure if the command fails.
Reply<Json> run(const Execute& execute, const CommandSpec& spec, const Arguments& arguments);

// The typed request that checked arguments stand for.
template <class C>
C request_from(const Arguments& arguments) {
  std::any request = C{};
  for (const auto& parameter : control_command(C::command).parameters) {
    const auto given = arguments.find(parameter.name);
    if (parameter.assign && given != arguments.end()) parameter.assign(request, given->second);
  }
  return std::any_cast<C>(std::move(request));
}

}  // namespace serene
