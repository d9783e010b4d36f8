#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/command_table.hpp"
#include "packaging/reference.hpp"

namespace serene {
namespace {

// It walks the words before the cursor to find the command, and then offers what may follow.
constexpr std::string_view script = R"(# bash completion for serenebot
# shellcheck shell=bash

_serenebot() {{
  local -A follows=(
{follows}  ) values=(
{values}  )
  local current=${{COMP_WORDS[COMP_CWORD]}} command=serenebot option='' word offers
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ -z $word || $word == = ]]; then
      continue
    elif [[ -n $option ]]; then
      option=''
    elif [[ -n ${{values[$word]+set}} ]]; then
      option=$word
    elif [[ -n ${{follows[$command $word]+set}} ]]; then
      command+=" $word"
    fi
  done

  if [[ -n $option ]]; then
    offers=${{values[$option]}}
    current=${{current#=}}
  else
    offers=${{follows[$command]}}
    [[ $current == -* ]] && offers+=' {common}'
  fi
  COMPREPLY=()
  if [[ $offers == *FILES* && $current != -* ]]; then
    compopt -o default
  else
    mapfile -t COMPREPLY < <(compgen -W "${{offers/FILES/}}" -- "$current")
  fi
}}
complete -F _serenebot serenebot
)";

using Offers = std::map<std::string, std::set<std::string>>;

std::string entries_of(const Offers& offers) {
  std::string lines;
  for (const auto& [after, words] : offers) {
    lines += fmt::format("    ['{}']='{}'\n", after, fmt::join(words, " "));
  }
  return lines;
}

// Adds what may be typed for the parameter to `words`, and an option's values to `values`.
void add(const Parameter& parameter, std::set<std::string>& words, Offers& values) {
  const bool is_path = parameter.placeholder.ends_with("FILE") || parameter.placeholder == "DIR";
  if (parameter.is_positional()) {
    if (is_path) words.insert("FILES");
    return;
  }
  const auto option = fmt::format("--{}", parameter.option_name());
  words.insert(option);
  if (parameter.form == Form::flag) return;
  auto& offers = values[option];
  for (const auto choice : parameter.choices) offers.emplace(choice);
  if (is_path) offers.insert("FILES");
}

}  // namespace

std::string bash_completion() {
  Offers follows;
  Offers values;
  for (const auto* spec : commands_at(Place::command_line)) {
    const auto command = fmt::format("serenebot {}", spec->name);
    const auto space = command.rfind(' ');
    follows["serenebot"].emplace(spec->name.substr(0, spec->name.find(' ')));
    follows[command.substr(0, space)].insert(command.substr(space + 1));
    auto& words = follows[command];
    for (const auto& parameter : spec->parameters) add(parameter, words, values);
  }
  std::set<std::string> common;
  for (const auto& parameter : common_options(Place::command_line)) add(parameter, common, values);
  return fmt::format(script, fmt::arg("follows", entries_of(follows)),
                     fmt::arg("values", entries_of(values)),
                     fmt::arg("common", fmt::format("{}", fmt::join(common, " "))));
}

}  // namespace serene
