#pragma once

#include <string>
#include <string_view>

// What XML and HTML have in common.
namespace serene {

// Appends text so that it stays text, between tags or in a double-quoted attribute. Control
// characters, which no document may hold, are left out.
void append_escaped(std::string& markup, std::string_view text);

// Appends ` name="value"`.
void append_attribute(std::string& markup, std::string_view name, std::string_view value);

// Takes what follows a tag's name, and gives the most attributes that it can have held.
std::size_t take_attributes(std::string_view& rest);

// Whether HTML gives the element no content and no end tag.
bool is_void_element(std::string_view name);

}  // namespace serene
