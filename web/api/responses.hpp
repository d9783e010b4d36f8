#pragma once

#include <string>
#include <string_view>

#include "messages/commands/table.hpp"
#include "util/http.hpp"

namespace serene {

HttpResponse response_of(std::string_view media_type, std::string body, int status = 200);
HttpResponse json_response(const Json& json, int status = 200);
HttpResponse error_response(const Error& error);

// A record is the body itself. A list is one member of the body, beside its cursor.
HttpResponse reply_response(const CommandSpec& spec, Reply<Json> reply);

}  // namespace serene
