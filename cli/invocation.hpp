#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command_table.hpp"

namespace serene {

// A command as someone typed it, with its values checked.
struct Invocation {
  const CommandSpec* spec = nullptr;  // null only with --help or --version
  // By the option's or the positional's name. A flag has one empty value.
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  bool has(std::string_view name) const { return given.contains(name); }
  std::vector<std::string> values(std::string_view name) const;
  std::string value_or(std::string_view name, std::string_view fallback) const;
  std::string value(std::string_view name) const { return value_or(name, ""); }

  // The values of the command's own parameters.
  Arguments arguments() const;
};

// Options may come before, between or after the other words. Throws Failure (usage).
Invocation parse_words(const std::vector<std::string>& words, Place place);

}  // namespace serene
