#pragma once

#include <filesystem>
#include <string_view>

#include "model/settings.hpp"

namespace serene {

// These throw Failure (bad_config) with the line or the variable, and what to write instead.
Settings read_settings(SettingsSource source);
// Only [cluster] and [[node]], so that a mistake elsewhere does not keep an operator out.
Settings read_addresses(SettingsSource source);
// The text stands for that of the source's file.
Settings parse_settings(std::string_view text, SettingsSource source);

// The name may be empty if there is only one. Throws Failure (usage) if there is no such node.
const NodeSettings& configured_node(const Settings& settings, std::string_view name);

std::vector<std::string> node_names(const Settings& settings);

}  // namespace serene
