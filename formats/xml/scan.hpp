#pragma once

#include <string>
#include <string_view>

// Steps for reading XML that may be broken, in the manner of scan.hpp.
namespace serene {

// The name of an element, an attribute or an entity, or "".
std::string_view take_name(std::string_view& rest);

// With or without quotes, which it takes but does not give.
std::string_view take_attribute_value(std::string_view& rest);

// The text of a CDATA section whose opening has been taken, inside the named element.
std::string take_cdata(std::string_view& rest, std::string_view element);

}  // namespace serene
