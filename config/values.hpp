#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/settings.hpp"

// The small languages of cluster.conf's values. Each gives nothing for text that it cannot read.
namespace serene {

// "20GB", "1.5 GiB".
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string spell_size(std::uint64_t bytes);

// "127.0.0.1:4201", "node-a:4201", "[::1]:4201". The host loses its brackets.
std::optional<Endpoint> parse_endpoint(std::string_view text);
std::string to_text(const Endpoint& endpoint);

// A DNS name in the form of Url::host.
std::optional<std::string> parse_host_name(std::string_view text);

// Such as 0.0.0.0, which stands for every address of the machine.
bool is_unspecified(std::string_view host);
bool is_loopback(std::string_view host);

}  // namespace serene
