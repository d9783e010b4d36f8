#pragma once

#include "util/time.hpp"

namespace serene {

// From now on SIGINT, SIGTERM and SIGHUP only ask for a stop. A later second Ctrl-C ends the
// process.
void catch_stop_signals();

// After that, for a server: SIGHUP asks for a reload instead.
void catch_reload_signal();
bool take_reload_request();

bool stop_requested();
// Throws Failure, to end a command that takes many steps.
void throw_if_stop_requested();

// False if a stop was requested before the time was over.
bool sleep_unless_stopped(Duration duration);

// For the shell, where Ctrl-C stops one command. A SIGTERM is never forgotten.
void forget_interrupt();

}  // namespace serene
