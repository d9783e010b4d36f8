#pragma once

#include <string_view>

namespace serene {

// Whether a text that may be HTML has an end tag, a comment, or the start tag of a known element.
// Without any, its `<` is a character, as in "x<y" or "See <changelog>".
bool has_markup(std::string_view text);

}  // namespace serene
