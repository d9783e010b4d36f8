#pragma once

#include "formats/html/html_tree.hpp"

namespace serene {

// Appends a <math> element as MathML Core. Gives the formula as plain text, such as "1/2".
std::string append_formula(std::string& html, const HtmlNode& math, std::size_t depth);

// Whether the element holds just one formula twice: as MathML, and drawn in HTML that is marked
// aria-hidden. KaTeX and MathJax write that, and rely on a style sheet to show only one.
bool has_formula_twice(const HtmlNode& element);

}  // namespace serene
