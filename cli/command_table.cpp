#include "cli/command_table.hpp"

#include <algorithm>

#include "cli/standalone/standalone.hpp"
#include "messages/commands/nodes.hpp"

namespace serene {
namespace {

using enum Form;

const std::vector<CommandSpec>& command_table() {
  static const auto table = [] {
    std::vector<CommandSpec> commands;
    for (const auto& each : standalone_commands()) {
      commands.push_back(
          {{.help = each.help, .example = each.example, .parameters = each.parameters}, each.name});
    }
    for (auto spec : control_commands()) {
      std::erase_if(spec.parameters,
                    [](const auto& each) { return each.offered == Offered::http; });
      if (spec.offered != Offered::http) commands.push_back(std::move(spec));
    }
    return commands;
  }();
  return table;
}

}  // namespace

std::vector<const CommandSpec*> commands_at(Place place) {
  std::vector<const CommandSpec*> commands;
  for (const auto& spec : command_table()) {
    if (place == Place::command_line || spec.topic != Topic::standalone) commands.push_back(&spec);
  }
  return commands;
}

const CommandSpec* find_command(std::string_view name) {
  const auto found = std::ranges::find(command_table(), name, &CommandSpec::name);
  return found == command_table().end() ? nullptr : &*found;
}

const std::vector<Parameter>& common_options(Place place) {
  static const Parameter json{"json", flag, "", "print one JSON object a line"};
  static const Parameter help{"help", flag, "", "explain the command"};
  static const std::vector<Parameter> in_shell{json, help};
  static const std::vector<Parameter> on_command_line{
      {"config", option, "FILE",
       "the configuration (default: cluster.conf, here or in /etc/serenebot)"},
      {"node", option, "NAME", "ask this node instead of any"},
      json,
      {"log-level", option, "LEVEL", "what to log", SetLogLevel::levels()},
      help,
      {"version", flag, "", "print the version"}};
  return place == Place::shell ? in_shell : on_command_line;
}

}  // namespace serene
