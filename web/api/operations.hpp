#pragma once

#include <vector>

#include "messages/commands/table.hpp"
#include "messages/commands/tokens.hpp"
#include "net/server/http_server.hpp"

namespace serene {

namespace view {

struct Parameter {
  std::string name;
  bool required = false;
  SERENE_FIELDS(name, required)
};

struct Operation {
  std::string method;
  std::string path;
  std::string summary;
  std::vector<Parameter> parameters;
  Scope scope = Scope::read;
  SERENE_FIELDS(method, path, summary, parameters, scope)
};

struct Operations {
  std::vector<Operation> operations;
  Token token;  // the one that asked
  SERENE_FIELDS(operations, token)
};

struct Alive {
  Yes alive;
  SERENE_FIELDS(alive)
};

struct Ready {
  bool ready = false;
  SERENE_FIELDS(ready)
};

}  // namespace view

// The commands that have a route, with the parameters that they take over HTTP.
const std::vector<CommandSpec>& operations();

// The same, for someone who explores with curl.
view::Operations describe_operations(const view::Token& token);

// The arguments may be in the query or in a JSON body. Throws Failure (usage).
Arguments arguments_in(const ServerRequest& request, const CommandSpec& operation);

}  // namespace serene
