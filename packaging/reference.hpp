#pragma once

#include <string>

namespace serene {

// serenebot(1), in roff.
std::string manual_page();

// A script for bash-completion.
std::string bash_completion();

// The tables that end docs/configuration.md.
std::string settings_reference();

}  // namespace serene
