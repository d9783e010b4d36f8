#pragma once

#include <string>
#include <string_view>

// Character references, such as "&#233;" and "&eacute;", read as browsers read them.
namespace serene {

// What HTML calls by a name such as "nbsp", as UTF-8, or "".
std::string_view html_entity(std::string_view name);

// Takes what follows an ampersand, "#233;" or "eacute;", and gives the character. If that is no
// reference, takes nothing and gives "&".
std::string take_reference(std::string_view& rest);

}  // namespace serene
