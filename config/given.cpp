#include "config/given.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "util/error.hpp"
#include "util/suggestion.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view variable_prefix = "SERENEBOT_";

[[noreturn]] void refuse_at(std::string_view place, std::string_view message) {
  throw Failure{ErrorCode::bad_config, fmt::format("{}: {}", place, message)};
}

std::string place_of(const toml::source_region& region, const fs::path& file) {
  return fmt::format("{}, line {}", file.string(),
                     std::max<toml::source_index>(region.begin.line, 1));
}

toml::table parse_toml(std::string_view text, const fs::path& file) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse_at(place_of(error.source(), file),
              fmt::format(R"({}. The file is TOML in UTF-8, with one key = "value" a line)",
                          error.description()));
  }
}

// Blank lines stand for the other sections, so that not even their syntax matters.
std::string only_sections(std::string_view text, const std::vector<std::string_view>& names) {
  std::string kept;
  std::istringstream lines{std::string{text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)}};
  bool is_wanted = true;
  for (std::string line; std::getline(lines, line); kept += '\n') {
    if (auto header = trimmed(line); header.starts_with('[')) {
      header.remove_prefix(std::min(header.find_first_not_of("[ \t\"'"), header.size()));
      is_wanted = std::ranges::count(names, header.substr(0, header.find_first_of("]. \t\"'"))) > 0;
    }
    if (is_wanted) kept += line;
  }
  return kept;
}

void refuse_unknown_keys(const toml::table& table, const fs::path& file, std::string_view title,
                         const std::vector<std::string_view>& keys) {
  for (const auto& [key, value] : table) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    refuse_at(place_of(value.source(), file),
              fmt::format("{} has no key \"{}\"; {}", title, printable(key.str()),
                          suggestion(key.str(), keys)));
  }
}

std::string as_written(const toml::node& node) {
  if (const auto* text = node.as_string()) return in_quotes(text->get());
  if (node.is_table()) return "a table";
  if (node.is_array()) return "a list";
  std::ostringstream text;
  text << toml::toml_formatter{node};
  return text.str() + " without quotes";
}

GivenValue value_of(const toml::node& node, const std::string& subject, const fs::path& file) {
  GivenValue value{subject, place_of(node.source(), file), as_written(node),
                   fs::absolute(file).parent_path()};
  if (const auto* text = node.as_string()) value.text = trimmed(text->get());
  if (const auto* number = node.as_integer()) value.number = number->get();
  if (const auto* truth = node.as_boolean()) value.truth = truth->get();
  if (const auto* list = node.as_array()) {
    auto& items = value.items.emplace();
    for (const auto& item : *list) items.push_back(value_of(item, "each item of " + subject, file));
  }
  return value;
}

GivenSection section_of(const toml::table& table, const fs::path& file, const SectionNames& names) {
  refuse_unknown_keys(table, file, names.title(), names.keys);
  GivenSection section{place_of(table.source(), file)};
  for (const auto& [key, node] : table)
    section.values.emplace(key.str(), value_of(node, std::string{key.str()}, file));
  return section;
}

GivenValue value_of_variable(const std::string& name, const std::string& key,
                             std::string_view text) {
  const auto one = [&](const std::string& subject, std::string_view part) {
    return GivenValue{subject, name, in_quotes(part), fs::current_path(), std::string{part}};
  };
  auto value = one(key, text);
  auto& items = value.items.emplace();
  std::istringstream list{std::string{text}};
  for (std::string item; std::getline(list, item, ',');) {
    if (!trimmed(item).empty()) items.push_back(one("each item of " + key, trimmed(item)));
  }
  return value;
}

std::string variable_for(std::string_view section, std::string_view key) {
  return upper_case(fmt::format("{}{}_{}", variable_prefix, section, key));
}

// Other programs set variables with our prefix too, as Kubernetes does for a service of our name.
void refuse_if_meant_for_us(const std::string& name, const std::vector<SectionNames>& known) {
  for (const auto& section : known) {
    std::vector<std::string> names(section.keys.size());
    std::ranges::transform(section.keys, names.begin(),
                           [&](auto key) { return variable_for(section.name, key); });
    const std::vector<std::string_view> choices(names.begin(), names.end());
    if (name.starts_with(variable_for(section.name, "")) || !nearest(name, choices).empty())
      refuse_at(printable(name), "there is no such setting; " + suggestion(name, choices));
  }
}

}  // namespace

void GivenValue::refuse(std::string_view message) const {
  refuse_at(place, message);
}

void GivenSection::refuse(std::string_view key, std::string_view message) const {
  refuse_at(has(key) ? values.find(key)->second.place : place, message);
}

std::string SectionNames::title() const {
  return repeats ? fmt::format("[[{}]]", name) : fmt::format("[{}]", name);
}

GivenSections given_in_file(std::string_view text, const fs::path& file,
                            const std::vector<SectionNames>& known, bool passes_over_others) {
  std::vector<std::string_view> section_names(known.size());
  std::ranges::transform(known, section_names.begin(), &SectionNames::name);
  const auto root =
      parse_toml(passes_over_others ? only_sections(text, section_names) : std::string{text}, file);
  if (!passes_over_others) refuse_unknown_keys(root, file, "the top level", section_names);

  GivenSections given;
  for (const auto& names : known) {
    auto& sections = given[std::string{names.name}];
    const auto* node = root.get(names.name);
    if (node == nullptr) continue;
    const auto place = place_of(node->source(), file);
    if (!names.repeats) {
      if (!node->is_table()) refuse_at(place, "write this section as " + names.title());
      sections.push_back(section_of(*node->as_table(), file, names));
      continue;
    }
    if (!node->is_array_of_tables()) refuse_at(place, "start each one with " + names.title());
    for (const auto& item : *node->as_array())
      sections.push_back(section_of(*item.as_table(), file, names));
  }
  return given;
}

std::map<std::string, GivenSection, std::less<>> given_in_environment(
    const std::map<std::string, std::string>& environment, const std::vector<SectionNames>& known) {
  std::map<std::string, std::pair<std::string, std::string>> keys;  // by variable
  for (const auto& section : known) {
    for (const auto key : section.keys)
      keys[variable_for(section.name, key)] = {std::string{section.name}, std::string{key}};
  }
  std::map<std::string, GivenSection, std::less<>> given;
  for (const auto& [name, text] : environment) {
    if (trimmed(text).empty()) continue;
    const auto found = keys.find(name);
    if (found == keys.end()) {
      refuse_if_meant_for_us(name, known);
      continue;
    }
    const auto& [section, key] = found->second;
    given[section].place = name;
    given[section].values.emplace(key, value_of_variable(name, key, trimmed(text)));
  }
  return given;
}

std::map<std::string, std::string> process_environment() {
  std::map<std::string, std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view line{*each};
    const auto name = upper_case(line.substr(0, line.find('=')));
    if (name.starts_with(variable_prefix) && name.size() < line.size())
      variables[name] = line.substr(name.size() + 1);
  }
  return variables;
}

}  // namespace serene
