#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// Every command, described once for the command line, the shell and the HTTP API.
namespace serene {

enum class Form : std::uint8_t {
  positional,       // required
  positionals,      // the remaining words: one or more
  any_positionals,  // the remaining words: perhaps none
  option,           // --name VALUE
  required_option,
  repeated_option,
  flag,  // --name
};

struct Parameter {
  std::string_view name;  // its key in Command::arguments and in the HTTP API
  Form form = Form::positional;
  // What help shows for the value. N, DURATION, TIME and CIDR are checked; FILE and DIR complete.
  std::string_view placeholder;
  std::string_view help;
  std::vector<std::string_view> choices;
  bool local = false;         // acted on by the command line, and never sent to a node
  std::string_view spelling;  // the option's name, if that is not `name`

  bool is_positional() const { return form <= Form::any_positionals; }
  bool is_required() const { return form <= Form::positionals || form == Form::required_option; }
  std::string_view option_name() const { return spelling.empty() ? name : spelling; }
};

enum class Topic : std::uint8_t { standalone, feeds, hosts, events, cluster };

struct HttpRoute {
  std::string_view method;  // empty if the HTTP API does not offer the command
  std::string_view path;
};

using Columns = std::vector<std::string_view>;

struct CommandSpec {
  std::string_view name;  // one word, or two such as "keys rotate"
  Topic topic = Topic::standalone;
  std::string_view help;
  std::vector<Parameter> parameters;
  HttpRoute route;
  Columns columns;     // for a table; without any, each row is shown as a record
  bool paged = false;  // takes "after", and may answer with a cursor
};

const std::vector<CommandSpec>& command_table();

// nullptr if there is none.
const CommandSpec* find_command(std::string_view name);

enum class Place : std::uint8_t { command_line, shell };

std::vector<const CommandSpec*> commands_at(Place place);

// The options that go with any command.
const std::vector<Parameter>& common_options(Place place);

// The value as a node expects it. Fails with usage.
Result<std::string> checked_value(const Parameter& parameter, const std::string& value);

}  // namespace serene
