#pragma once

#include <string_view>

namespace serene {

// The executable becomes a parser when this is its only argument. No person needs to type it.
constexpr std::string_view parser_argument = "--be-a-parser";

constexpr int out_of_memory_status = 12;

// Confines this process, and serves jobs on its standard input, a socket, until the node hangs up.
// It first sends why it could not be confined, or "". Then for each job it takes the ParseJob and
// the body, and sends each part with one more byte, which is 1 if another part follows.
[[noreturn]] void serve_as_parser();

}  // namespace serene
