#pragma once

#include <string>
#include <string_view>

#include "cli/output/console.hpp"
#include "messages/commands/declaration.hpp"
#include "messages/json.hpp"

namespace serene {

// The one record that a command answers with, for people: a sentence if it only confirms a change,
// and otherwise its values, with those of a feed in the order in which they explain it.
std::string answer_view(const Console& console, const Declaration& command, const Json& answer);

}  // namespace serene
