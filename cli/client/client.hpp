#pragma once

#include "cli/invocation.hpp"
#include "cli/output/console.hpp"
#include "messages/command.hpp"

namespace serene {

// Carries out a control command and prints its result. Returns the exit status, or throws Failure.
int run_control(const Invocation& call, const Execute& execute, const Console& console);

}  // namespace serene
