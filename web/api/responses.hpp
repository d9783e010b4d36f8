#pragma once

#include <string>
#include <string_view>

#include "base/http.hpp"
#include "cli/command_table.hpp"
#include "messages/command.hpp"
#include "messages/json.hpp"

namespace serene {

HttpResponse response_of(std::string_view media_type, std::string body, int status = 200);
HttpResponse json_response(const Json& json, int status = 200);
HttpResponse error_response(const Error& error);

// A record is the body itself. A list is a member named after the command, beside its cursor.
HttpResponse reply_response(const CommandSpec& spec, const Reply& reply);

}  // namespace serene
