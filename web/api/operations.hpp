#pragma once

#include <vector>

#include "cli/command_table.hpp"
#include "messages/command.hpp"
#include "messages/json.hpp"
#include "net/server/http_server.hpp"

namespace serene {

// The commands that have a route, with the parameters that they take over HTTP, and the few
// operations that only HTTP needs.
const std::vector<CommandSpec>& operations();

// The same, for someone who explores with curl.
Json operations_json();

// The arguments may be in the query or in a JSON body. Throws Failure (usage).
Command command_from(const ServerRequest& request, const CommandSpec& operation);

}  // namespace serene
