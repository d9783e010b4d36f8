#pragma once

#include <string>
#include <string_view>

// Tidies a publisher's text on its way into and out of the HTML parser.
namespace serene {

// Characters 128 to 159 are controls that nobody means: "&#146;" is Windows-1252's apostrophe.
std::string with_intended_punctuation(std::string_view text);

// Trimmed, with each run of white space as one space and no control characters.
std::string on_one_line(std::string_view text);

// Trimmed, also of the spaces that cannot be seen and of the byte order marks of joined files.
std::string_view without_padding(std::string_view text);

// A title such as "Vec<T>" or "<Suspense />" has angle brackets too, so it takes more than those.
bool looks_like_html(std::string_view text);

// Without Word's "<![if ...]>", and the CDATA marks of text that was wrapped twice.
std::string without_marked_sections(std::string_view html);

// With "&amp;" and the like as their characters.
std::string with_references_read(std::string_view text);

}  // namespace serene
