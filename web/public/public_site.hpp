#pragma once

#include <functional>

#include "messages/command.hpp"
#include "net/server/http_server.hpp"
#include "util/error.hpp"

namespace serene {

// What publishers may read: /bot, /bot/ips.json and the key directory. If WebSub is on, it
// also passes hubs' calls to `execute`.
HttpServer::Handler public_site(std::function<const Settings&()> settings,
                                std::function<Result<HttpResponse>()> key_directory,
                                Execute execute = {});

}  // namespace serene
