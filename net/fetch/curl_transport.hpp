#pragma once

#include <memory>

#include "model/settings.hpp"
#include "net/fetch/transport.hpp"

namespace serene {

// The real network: libcurl and c-ares on one thread of their own, which also runs every callback.
// Destroying it, which a callback must not do, ends the outstanding transfers with `unavailable`.
// Throws Failure (bad_config) if `allow_networks`, `name_servers` or `ca_file` cannot be used.
std::unique_ptr<Transport> make_curl_transport(const FetchSettings& settings);

}  // namespace serene
