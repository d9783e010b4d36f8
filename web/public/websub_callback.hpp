#pragma once

#include "messages/command.hpp"
#include "net/server/http_server.hpp"
#include "web/public/push_relay.hpp"

namespace serene {

// Answers a hub's verification, denial or push at the callback URL that ends with `token`.
HttpResponse answer_hub(const Execute& execute, PushRelay& pushes, const std::string& token,
                        const ServerRequest& request);

}  // namespace serene
