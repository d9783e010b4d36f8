#pragma once

#include <functional>

#include "cli/output/console.hpp"
#include "messages/command.hpp"

namespace serene {

// Notes the reply's warnings, and throws Failure if it is an error.
Reply ask(const Execute& execute, const Command& command, const Console& console);

// For asking in a loop, from one thread: a warning is dropped if the previous reply had it too.
Execute without_repeated_warnings(Execute execute);

// Follows the cursor to the end, or until the command's "limit" of rows. Returns how many there
// were.
std::size_t for_each_page(const Execute& execute, Command command, const Console& console,
                          const std::function<void(const std::vector<std::string>&)>& use_rows);

// Takes the "limit" out of the command. Without one it is as good as endless.
std::size_t take_limit(Command& command);

// Asks for no more than `wanted` rows, leaving the size of a full page to the node.
void limit_page(Command& command, std::size_t wanted);

}  // namespace serene
