#pragma once

#include <string>

#include "cli/command_table.hpp"

namespace serene {

// Such as "--for DURATION", and "pause HOST [--for DURATION]".
std::string synopsis(const Parameter& parameter);
std::string synopsis(const CommandSpec& spec);

// Its help, with its choices.
std::string meaning(const Parameter& parameter);

std::string_view heading(Topic topic);

// About one command, or about them all if `spec` is null.
std::string help_text(const CommandSpec* spec, Place place);

// A whole use of the command, without the program's name.
std::string example_of(const CommandSpec& spec);

}  // namespace serene
