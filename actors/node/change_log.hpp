#pragma once

#include "messages/command.hpp"

namespace serene {

// Logs a command from the command line or the shell, if it is one that changes something.
void log_shell_change(const Command& given, const Result<std::string>& reply);

}  // namespace serene
