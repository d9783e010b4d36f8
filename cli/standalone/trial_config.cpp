#include "cli/standalone/trial_config.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include "util/error.hpp"

namespace serene {
namespace {

bool is_free(std::uint16_t port) {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const bool bound = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return bound;
}

}  // namespace

std::uint16_t free_port_from(std::uint16_t usual) {
  for (auto port = usual; port != 0; ++port) {
    if (is_free(port)) return port;
  }
  throw Failure{ErrorCode::unavailable, "no port is free on 127.0.0.1"};
}

std::string trial_config() {
  auto text = fmt::format(R"(# A trial cluster, written once by `serenebot up`. Edit it freely.
# Loopback addresses reach only this machine. To poll real feeds, put your own name and page
# under [bot] and enable each node's `bind`.

[cluster]
etcd = ["http://127.0.0.1:{}"]

[fetch]
allow_networks = ["127.0.0.0/8"]
)",
                          free_port_from(23790));
  std::uint16_t address = 4200;
  std::uint16_t api = 8200;
  std::uint16_t pages = 8300;
  for (const auto& [name, egress] : {std::pair{'a', 11}, {'b', 12}, {'c', 13}}) {
    for (auto* port : {&address, &api, &pages}) *port = free_port_from(*port + 1);
    text += fmt::format(R"(
[[node]]
name = "{0}"
address = "127.0.0.1:{1}"
api = "127.0.0.1:{2}"
public = "127.0.0.1:{3}"
egress = "127.0.0.{4}"
# bind = "any"
data = "data/{0}"
)",
                        name, address, api, pages, egress);
  }
  return text;
}

}  // namespace serene
