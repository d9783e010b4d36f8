#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/fields.hpp"

namespace serene {

// A control command, as the command line, the shell and the HTTP API all send it.
struct Command {
  std::string name;
  std::map<std::string, std::string> arguments;
  std::vector<std::string> items;  // the URLs of an import
  SERENE_FIELDS(name, arguments, items)

  std::string argument(const std::string& key) const {
    const auto found = arguments.find(key);
    return found == arguments.end() ? std::string{} : found->second;
  }
};

struct Reply {
  std::vector<std::string> rows;  // each a JSON object
  std::optional<Error> error;
  std::vector<std::string> warnings;  // such as a part of the cluster being out of reach
  std::string cursor;                 // pass it as the argument "after" to get the next page
  std::string bytes;                  // an icon
  SERENE_FIELDS(rows, error, warnings, cursor, bytes)
};

// Runs a command and waits for its reply. Any number of threads may call it at once.
using Execute = std::function<Reply(const Command&)>;

}  // namespace serene
