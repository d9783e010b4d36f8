#pragma once

#include <filesystem>
#include <string_view>

#include "base/settings.hpp"

namespace serene {

// These throw Failure (bad_config) with the file, the line and what to write instead.
Settings read_settings(const std::filesystem::path& file);
Settings parse_settings(std::string_view text, const std::filesystem::path& file);

// Throws Failure (usage) if there is none.
const NodeSettings& configured_node(const Settings& settings, std::string_view name);

std::vector<std::string> node_names(const Settings& settings);

}  // namespace serene
