#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/given.hpp"
#include "model/settings.hpp"

// Every setting is one entry of one table. The file, the environment, reloading, the agreement
// between nodes and the reference in the manual all follow from it.
namespace serene {

// When a change takes effect.
enum class Applies : std::uint8_t { at_restart, on_reload, on_reload_without_etcd };

// Whether the nodes of a cluster must have the same value.
enum class Agreement : std::uint8_t {
  expected,  // `nodes` warns of a difference
  required,  // publishers would notice, so a node that differs may not join
  none,      // it concerns one machine
};

struct SettingRules {
  Applies applies = Applies::at_restart;
  Agreement agreement = Agreement::expected;
  bool required = false;
  std::string_view needs;       // another key of the section, which must be given with it
  std::string_view by_default;  // for the manual, where the default is no plain value
};

// How a setting's value gets into and out of the struct that holds it.
template <class Holder>
struct SettingField {
  std::function<void(Holder&, const GivenValue&)> read;
  std::function<std::string(const Holder&)> spell;
  std::function<void(Holder& to, const Holder& from)> copy;
};

template <class Holder>
struct Setting {
  std::string_view key;
  SettingField<Holder> field;
  std::string_view meaning;  // in Markdown
  SettingRules rules;
};

template <class Holder>
struct SettingsSection {
  std::string_view name;
  std::string_view introduction;          // in Markdown
  std::vector<Setting<Holder>> settings;  // read in this order

  SectionNames names() const {
    SectionNames names{name, !std::is_same_v<Holder, Settings>};
    for (const auto& setting : settings) names.keys.push_back(setting.key);
    return names;
  }
};

struct SettingsTable {
  std::vector<SettingsSection<Settings>> sections;
  // A file may have any number of these.
  SettingsSection<HostGroup> host_group;
  SettingsSection<Platform> platform;
  SettingsSection<NodeSettings> node;
};

const SettingsTable& settings_table();

}  // namespace serene
