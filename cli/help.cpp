#include "cli/help.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

namespace serene {
namespace {

std::string help_line(std::string_view term, std::string_view meaning) {
  return fmt::format("  {:<26}{}\n", term, meaning);
}

std::string parameter_lines(const std::vector<Parameter>& parameters) {
  std::string lines;
  for (const auto& parameter : parameters) {
    lines += help_line(synopsis(parameter), meaning(parameter));
  }
  return lines;
}

std::string as_offered(const Parameter& parameter) {
  return parameter.is_required() ? synopsis(parameter) : "[" + synopsis(parameter) + "]";
}

std::string command_line(const CommandSpec& spec) {
  std::string term{spec.name};
  for (const auto& parameter : spec.parameters) {
    if (parameter.is_positional()) term += " " + as_offered(parameter);
  }
  return help_line(term, spec.help);
}

std::string command_lines(Place place) {
  std::string lines;
  std::optional<Topic> topic;
  for (const auto* spec : commands_at(place)) {
    if (topic != spec->topic) lines += fmt::format("\n{}\n", heading(spec->topic));
    topic = spec->topic;
    lines += command_line(*spec);
  }
  return lines;
}

// Those whose first word is the command's name.
std::string family_lines(const CommandSpec& command, Place place) {
  std::string lines;
  for (const auto* spec : commands_at(place)) {
    if (spec->name.starts_with(std::string{command.name} + " ")) lines += command_line(*spec);
  }
  return lines.empty() ? "" : "\nIts subcommands\n" + lines;
}

}  // namespace

std::string synopsis(const Parameter& parameter) {
  if (parameter.takes_one_word()) return std::string{parameter.placeholder};
  if (parameter.is_positional()) return fmt::format("{}...", parameter.placeholder);
  if (parameter.form == Form::flag) return fmt::format("--{}", parameter.option_name());
  return fmt::format("--{} {}", parameter.option_name(), parameter.placeholder);
}

std::string synopsis(const CommandSpec& spec) {
  std::string text{spec.name};
  for (const auto& parameter : spec.parameters) {
    text += " " + as_offered(parameter);
  }
  return text;
}

std::string example_of(const CommandSpec& spec) {
  return fmt::format("{}{}{}", spec.name, spec.example.empty() ? "" : " ", spec.example);
}

std::string meaning(const Parameter& parameter) {
  if (parameter.choices.empty()) return std::string{parameter.help};
  return fmt::format("{} ({})", parameter.help, fmt::join(parameter.choices, ", "));
}

std::string_view heading(Topic topic) {
  constexpr std::array headings{"On this machine", "Feeds", "Hosts", "Events", "Cluster"};
  return headings.at(static_cast<std::size_t>(topic));
}

std::string help_text(const CommandSpec* spec, Place place) {
  const auto options = "\nWith any command\n" + parameter_lines(common_options(place));
  if (spec != nullptr) {
    const auto* const program = place == Place::shell ? "" : "serenebot ";
    return fmt::format("{0}.\n\nUsage: {1}{2}\n{3}\nExample: {1}{4}\n{5}{6}", spec->help, program,
                       synopsis(*spec), parameter_lines(spec->parameters), example_of(*spec),
                       family_lines(*spec, place), options);
  }
  if (place == Place::shell) {
    return "Tab completes, \"help COMMAND\" explains, and \"exit\" or Ctrl-D leaves.\n" +
           command_lines(place) + options;
  }
  return "A polite feed fetcher.\n\nUsage: serenebot [OPTIONS] COMMAND ...\n" +
         command_lines(place) + options +
         "\nExit status: 0 done, 1 refused or failed, 2 wrong usage or configuration, "
         "3 no node reachable.\n";
}

}  // namespace serene
