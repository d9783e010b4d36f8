#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/settings.hpp"
#include "web/public/language.hpp"

namespace serene {

constexpr std::string_view ip_list_path = "/bot/ips.json";

// English comes first, and is the default.
constexpr std::array<const Language*, 3> languages{&english, &spanish, &japanese};

// Every figure on the page comes from the constants and settings that the actors obey.
std::string bot_page(const Settings& settings, const Language& language);

// The published addresses, each once (P17).
std::vector<std::string> egress_addresses(const Settings& settings);

}  // namespace serene
