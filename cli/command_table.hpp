#pragma once

#include <vector>

#include "messages/commands/table.hpp"

// The commands of the command line and the shell.
namespace serene {

enum class Place : std::uint8_t { command_line, shell };

// With the parameters that they take there.
std::vector<const CommandSpec*> commands_at(Place place);

// Among those of the command line. nullptr if there is none.
const CommandSpec* find_command(std::string_view name);

// The options that go with any command.
const std::vector<Parameter>& common_options(Place place);

}  // namespace serene
