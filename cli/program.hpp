#pragma once

#include <string>
#include <vector>

namespace serene {

// Does what the command line says, and returns the exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace serene
