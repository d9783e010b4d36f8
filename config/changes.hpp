#pragma once

#include <map>
#include <string>

#include "model/settings.hpp"

namespace serene {

// Each setting's value, by a name such as "[fetch] min_interval".
using SettingValues = std::map<std::string, std::string>;

SettingValues all_values(const Settings& settings);

// Those that are meant to be the same on every node.
SettingValues compared_values(const Settings& settings);

// Those of them without which a node may not join the others.
SettingValues agreed_values(const Settings& settings);

// The names of the settings that differ.
std::vector<std::string> differences(const Settings& before, const Settings& after);

// `running`, with those of `wanted` that a node can change while it runs.
Settings reloaded(Settings running, const Settings& wanted);

}  // namespace serene
