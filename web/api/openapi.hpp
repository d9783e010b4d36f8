#pragma once

#include "messages/json.hpp"

namespace serene {

// The OpenAPI description of the `api` listener, made from the declarations of the commands.
Json openapi_document();

}  // namespace serene
