#include <fmt/format.h>

#include "config/table.hpp"
#include "packaging/reference.hpp"

namespace serene {
namespace {

template <class Holder>
std::string default_of(const Setting<Holder>& setting) {
  if (setting.rules.required) return "required";
  if (!setting.rules.by_default.empty()) return std::string{setting.rules.by_default};
  const auto value = setting.field.spell({});
  return value.empty() ? "none" : "`" + value + "`";
}

std::string_view change_of(const SettingRules& rules) {
  if (rules.applies == Applies::on_reload) return "reload";
  if (rules.applies == Applies::on_reload_without_etcd) return "restart all; reload without etcd";
  return rules.agreement == Agreement::required ? "restart all" : "restart";
}

template <class Holder>
std::string reference_of(const SettingsSection<Holder>& section) {
  auto text = fmt::format("## {}\n\n", section.names().title());
  if (!section.introduction.empty()) text += fmt::format("{}\n\n", section.introduction);
  text += "| Key | Default | To change | Meaning |\n| --- | --- | --- | --- |\n";
  for (const auto& setting : section.settings) {
    const auto& rules = setting.rules;
    const auto need = rules.needs.empty() ? "" : fmt::format(" It needs `{}`.", rules.needs);
    text += fmt::format("| `{}` | {} | {} | {}{} |\n", setting.key, default_of(setting),
                        change_of(rules), setting.meaning, need);
  }
  return text;
}

}  // namespace

std::string settings_reference() {
  const auto& table = settings_table();
  std::string text;
  for (const auto& section : table.sections) text += reference_of(section) + "\n";
  return text + reference_of(table.host_group) + "\n" + reference_of(table.platform) + "\n" +
         reference_of(table.node);
}

}  // namespace serene
