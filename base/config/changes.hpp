#pragma once

#include <map>
#include <string>

#include "base/settings.hpp"

namespace serene {

// Each setting's value, by a name such as "[fetch] min_interval".
using SettingValues = std::map<std::string, std::string>;

// Paths are left out unless asked for, since they may well differ between machines.
SettingValues values_of(const Settings& settings, bool with_paths);

// The names of the settings that differ.
std::vector<std::string> differences(const Settings& before, const Settings& after);

// `running`, with those of `wanted` that a node can change while it runs.
Settings reloaded(Settings running, const Settings& wanted);

}  // namespace serene
