#pragma once

#include "formats/html/html_tree.hpp"

namespace serene {

// What an element's own style and attributes say of its meaning. No style sheet is read.

// The value, in lower case, that the style attribute gives a property, or "".
std::string style_of(const HtmlNode& element, std::string_view property);

// Whether a browser shows nothing of the element.
bool is_hidden(const HtmlNode& element);

// "ltr", "rtl", "auto" or "".
std::string direction_of(const HtmlNode& element);

}  // namespace serene
