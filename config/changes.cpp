#include "config/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "config/table.hpp"

namespace serene {
namespace {

// As one value, so that a section which only one node has is a difference too.
template <class Holder>
SettingValues::value_type spell_all(const SettingsSection<Holder>& section,
                                    const std::vector<Holder>& holders) {
  std::set<std::string> all;
  for (const auto& holder : holders) {
    std::vector<std::string> values;
    values.reserve(section.settings.size());
    for (const auto& setting : section.settings) values.push_back(setting.field.spell(holder));
    std::erase(values, "");
    all.insert(fmt::format("{}", fmt::join(values, " ")));
  }
  return {section.names().title(), fmt::format("{}", fmt::join(all, ", "))};
}

SettingValues values_of(const Settings& settings, const std::set<Agreement>& wanted) {
  const auto& table = settings_table();
  SettingValues values{spell_all(table.host_group, settings.host_groups)};
  if (wanted.contains(Agreement::expected))
    values.insert(spell_all(table.platform, settings.platforms));
  const auto add = [&](const auto& section, const std::string& title, const auto& holder) {
    for (const auto& setting : section.settings) {
      if (wanted.contains(setting.rules.agreement))
        values[fmt::format("{} {}", title, setting.key)] = setting.field.spell(holder);
    }
  };
  for (const auto& section : table.sections) add(section, section.names().title(), settings);
  for (const auto& node : settings.nodes)
    add(table.node, table.node.names().title() + " " + node.name, node);
  return values;
}

}  // namespace

SettingValues all_values(const Settings& settings) {
  return values_of(settings, {Agreement::expected, Agreement::required, Agreement::none});
}

SettingValues compared_values(const Settings& settings) {
  return values_of(settings, {Agreement::expected, Agreement::required});
}

SettingValues agreed_values(const Settings& settings) {
  return values_of(settings, {Agreement::required});
}

std::vector<std::string> differences(const Settings& before, const Settings& after) {
  auto old_values = all_values(before);
  std::vector<std::string> names;
  for (const auto& [name, value] : all_values(after)) {
    const auto old = old_values.extract(name);
    if (!old || old.mapped() != value) names.push_back(name);
  }
  for (const auto& [name, value] : old_values) names.push_back(name);
  return names;
}

Settings reloaded(Settings running, const Settings& wanted) {
  for (const auto& section : settings_table().sections) {
    for (const auto& setting : section.settings) {
      const auto applies = setting.rules.applies;
      if (applies == Applies::on_reload ||
          (applies == Applies::on_reload_without_etcd && running.etcd.endpoints.empty())) {
        setting.field.copy(running, wanted);
      }
    }
  }
  running.source = wanted.source;
  return running;
}

}  // namespace serene
