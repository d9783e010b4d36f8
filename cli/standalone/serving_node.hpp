#pragma once

#include <optional>

#include "actors/node/node.hpp"
#include "net/server/http_server.hpp"
#include "web/api/api.hpp"

namespace serene {

// A node with the HTTP listeners that its settings ask for.
class ServingNode {
 public:
  // Throws Failure if any part cannot start.
  ServingNode(const Settings& settings, const NodeSettings& own);

  // Valid while this lives.
  Execute executor();

  const Settings& settings() const { return node_->settings(); }
  void throw_if_failed() const;

  // Starts afresh if the machine's clock has been set. No other thread may be using the executor.
  void follow_the_clock();

 private:
  void start(const Settings& settings);

  NodeSettings own_;
  std::string api_token_;  // read first, so that without it no store is created
  // The listeners call the node, so they come after it and stop before it.
  std::optional<Node> node_;
  std::optional<HttpServer> public_listener_;
  std::optional<Api> api_;
};

}  // namespace serene
