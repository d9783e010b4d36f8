#pragma once

#include <functional>
#include <istream>
#include <string>

#include "cli/output/console.hpp"
#include "messages/command.hpp"

namespace serene {

// Prompts on a terminal, and otherwise runs standard input as a script. `node` names the node that
// answered last. Returns the exit status.
int run_shell(const Execute& execute, const std::function<std::string()>& node,
              const Console& console);

// One command a line. Stops at the first that fails, and returns its status.
int run_script(std::istream& script, const Execute& execute, const Console& console);

}  // namespace serene
