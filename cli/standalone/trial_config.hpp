#pragma once

#include <cstdint>
#include <string>

namespace serene {

// `usual` if nothing listens on it at 127.0.0.1, and otherwise the next port that is free.
std::uint16_t free_port_from(std::uint16_t usual);

// A cluster.conf for etcd and three nodes on ports that are free now.
std::string trial_config();

}  // namespace serene
