#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

// The executable becomes a parser when this is its only argument. No person needs to type it.
constexpr std::string_view parser_argument = "--be-a-parser";

constexpr int out_of_memory_status = 12;

// Confines this process, and serves jobs on its standard input, a socket, until the node hangs up.
// It first sends why it could not be confined, or "". Then for each job it takes the ParseJob and
// the body, and sends each part with one more byte, which is 1 if another part follows.
[[noreturn]] void serve_as_parser();

// Gives what `parse` gives in a confined copy of this process, which must have only one thread.
// Throws the Failure that it throws, or one of its own.
std::string parse_confined(const std::function<std::string()>& parse, bool sandbox_required);

// For a machine that refuses the sandbox. `waiver` says how to do without it.
Failure sandbox_refusal(std::string_view reason, std::string_view waiver);

}  // namespace serene
