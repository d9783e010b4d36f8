#pragma once

#include "messages/command.hpp"

namespace serene {

// Runs commands as `execute` does, but their answers have only the state of private feeds, and
// nothing that their publishers wrote. `scope_needed` refuses the commands that give nothing else.
Execute without_private_content(Execute execute);

}  // namespace serene
