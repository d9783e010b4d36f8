#pragma once

#include <functional>

#include "base/error.hpp"
#include "net/server/http_server.hpp"

namespace serene {

// What publishers may read: /bot, /bot/ips.json and the key directory, and nothing else.
HttpServer::Handler public_site(const Settings& settings,
                                std::function<Result<HttpResponse>()> key_directory);

}  // namespace serene
