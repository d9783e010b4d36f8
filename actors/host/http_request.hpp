#pragma once

#include "messages/requests.hpp"
#include "model/settings.hpp"
#include "net/fetch/transport.hpp"

namespace serene {

// The headers, limits and source address that a fetch's purpose calls for.
HttpRequest http_request_for(const Fetch& fetch, const Headers& signature, const BotSettings& bot,
                             const NodeSettings& node);

}  // namespace serene
